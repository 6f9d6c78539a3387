"""The work of the salary or the sort job in Spark SQL, with two partitions: spark-submit spark-sql.py JOB IN OUT"""

import sys
from pyspark.sql import SparkSession

job, source, target = sys.argv[1:]
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
if job == "salary":
    columns = "empno INT, ename STRING, job STRING, mgr INT, hiredate STRING, sal BIGINT, comm INT, deptno INT"
    spark.read.csv(source, schema=columns).groupBy("deptno").sum("sal").write.csv(target, sep="\t")
else:
    spark.read.text(source).orderBy("value").write.text(target)
