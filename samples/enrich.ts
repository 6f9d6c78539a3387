// Adds to each employee the department's place, from a lookup, and what a web service says about that place.
//   mrstream --job samples/enrich.ts --input departments=samples/dept.csv --set service=URL samples/emp.csv
import { Agent, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { csv, defineJob, lookup, t } from 'mrstream';
import { EMPLOYEE } from './employee.ts';

function ask(url: URL, agent: Agent): Promise<string> {
  return new Promise((resolve, reject) => {
    get(url, { agent }, (response) => {
      text(response).then(
        (body) => (response.statusCode === 200 ? resolve(body) : reject(new Error(`status ${response.statusCode}`))),
        reject,
      );
    }).on('error', reject);
  });
}

export default defineJob({
  input: csv(EMPLOYEE),
  sideInputs: { departments: lookup(csv({ deptno: t.int, loc: t.text }), { by: 'deptno' }) },
  reducers: 0,
  setup: ({ params }) => ({ service: new URL(params.service!), agent: new Agent({ keepAlive: true }) }),
  concurrency: 16,
  async map({ ename, deptno }, emit, { side, state, reject }) {
    const department = side.departments.get(deptno);
    if (!department) return reject(`there is no department ${deptno}`);
    emit([ename, department.loc, await ask(new URL(encodeURIComponent(department.loc), state.service), state.agent)]);
  },
  cleanup: ({ agent }) => agent.destroy(),
});
