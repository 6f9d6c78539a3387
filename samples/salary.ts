// The total salary of each department.
//   mrstream --job samples/salary.ts samples/emp.csv
import { csv, defineJob, sum, t } from 'mrstream';

export default defineJob({
  input: csv({
    empno: t.skip,
    ename: t.skip,
    job: t.skip,
    mgr: t.skip,
    hiredate: t.skip,
    sal: t.decimal(4),
    comm: t.skip,
    deptno: t.int,
  }),
  key: t.int,
  value: t.decimal(4),
  map(employee, emit) {
    emit(employee.deptno, employee.sal);
  },
  reduce: sum,
});
