"""The Spark data source. Only `scopeboard.spark.register` imports it, since it imports PySpark."""
