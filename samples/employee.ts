// The columns of emp.csv, for the samples that need whole employees.
import { t } from 'mrstream';

export const EMPLOYEE = {
  empno: t.int,
  ename: t.text,
  job: t.text,
  mgr: t.int.or(-1),
  hiredate: t.date,
  sal: t.decimal(2),
  comm: t.decimal(2).or(0),
  deptno: t.int,
};
