import { csv, defineJob, type Job, mean, sum, t, verbatim } from '../job/api.js';

const SALARY = t.decimal(4);
const COLUMNS = {
  empno: t.skip,
  ename: t.skip,
  job: t.skip,
  mgr: t.skip,
  hiredate: t.skip,
  sal: SALARY,
  comm: t.skip,
  deptno: t.int,
};

function bySalary(reduce: typeof sum | typeof mean): Job {
  return defineJob({
    input: csv(COLUMNS),
    key: t.int,
    value: SALARY,
    map: (employee, emit) => emit(employee.deptno, employee.sal),
    reduce: reduce as typeof sum,
  });
}

export const salary: Job = bySalary(sum);
export const salaryAverage: Job = bySalary(mean);

const PLACES = new Map([
  [10, 1],
  [20, 2],
]);

export const departments: Job = defineJob({
  input: csv({ ...COLUMNS, sal: t.skip }),
  key: t.int,
  value: t.bytes,
  map: (employee, emit, context) => emit(employee.deptno, context.rawBytes),
  partition: (deptno, reducers) => (PLACES.get(deptno) ?? 3) % reducers,
  reducers: 3,
  output: verbatim('\t'),
});
