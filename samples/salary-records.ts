// The total salary of each department, with whole Employee records as values, as a Hadoop Writable would carry them.
//   mrstream --job samples/salary-records.ts samples/emp.csv
import { csv, defineJob, sum, t } from 'mrstream';
import { EMPLOYEE } from './employee.ts';

const Employee = t.record(EMPLOYEE);

export default defineJob({
  input: csv(EMPLOYEE),
  key: t.int,
  value: Employee,
  map(employee, emit) {
    emit(employee.deptno, employee);
  },
  reduce: sum.of('sal'),
});
