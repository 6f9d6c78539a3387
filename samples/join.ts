// Each employee with the name of their department. Neither table has to fit in memory.
//   mrstream --job samples/join.ts --input departments=samples/dept.csv --input employees=samples/emp.csv
import { csv, defineJob, t } from 'mrstream';
import { EMPLOYEE } from './employee.ts';

export default defineJob({
  key: t.int,
  value: t.record({ dname: t.text.optional(), ename: t.text.optional() }),
  // A key's values arrive in this order: the department, then its employees.
  inputs: {
    departments: {
      input: csv({ deptno: t.int, dname: t.text, loc: t.skip }),
      map: ({ deptno, dname }, emit) => emit(deptno, { dname, ename: null }),
    },
    employees: {
      input: csv(EMPLOYEE),
      map: ({ deptno, ename }, emit) => emit(deptno, { dname: null, ename }),
    },
  },
  *reduce(deptno, values) {
    const { dname } = values.first();
    for (const { ename } of values) if (ename !== null) yield { ename, deptno, dname };
  },
  output: csv({ ename: t.text, deptno: t.int, dname: t.text.optional() }),
});
