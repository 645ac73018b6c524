"""Create what the services expect to find: MLflow's database and the bucket. Safe to repeat."""

import os

import fsspec
import sqlalchemy

url = sqlalchemy.make_url(os.environ["MLFLOW_BACKEND_STORE_URI"])
engine = sqlalchemy.create_engine(url.set(database="postgres"), isolation_level="AUTOCOMMIT")
with engine.connect() as link:
    if url.database not in link.exec_driver_sql("select datname from pg_database").scalars().all():
        link.exec_driver_sql(f'create database "{url.database}"')

system, path = fsspec.url_to_fs(os.environ["LACRE_STORAGE"])
bucket = path.partition("/")[0]
if not system.exists(bucket):
    system.mkdir(bucket)
