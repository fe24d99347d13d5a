"""MERGE, UPDATE, OPTIMIZE and loading."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, WriterProperties, write_deltalake

from bench.engines import Contender, named
from bench.lakes import Lakes
from bench.timing import Referee, Rivals, Work, data_files, expect, row_count

# Dredge and Spark write Snappy, and so must delta-rs.
SNAPPY = WriterProperties(compression="SNAPPY")

HASH_ADDRESSES = "UPDATE {t} SET c_email_address = SHA2(c_email_address, 256)"
THREE_COLUMNS = ["c_customer_id", "c_birth_year", "c_current_addr_sk"]


def contest(
    referee: Referee, title: str, target: float, table: Path | None, sql: str, delta_rs: Contender, check: Callable[[Path], None]
) -> Work:
    return Work(title, table, sql, [Rivals(target, {"delta-rs": delta_rs, "Spark": referee.engines.on_spark(sql)})], check)


def count(table: Path, where: str) -> tuple[int, int]:
    """Counts a table's rows, and those that meet a condition."""
    [(rows, met)] = duckdb.execute(f"SELECT count(*), count_if({where}) FROM read_parquet({data_files(table)})").fetchall()
    return rows, met


def upserts(lakes: Lakes, rows: int) -> Path:
    """Returns changes for scattered customers. Every tenth is a new one."""
    return lakes.selected(
        f"upserts-{rows}",
        f"""SELECT * REPLACE (if(c_customer_sk % 10 = 0, 'NEW', '') || c_customer_id AS c_customer_id,
                'moved' || c_customer_sk || '@example.com' AS c_email_address)
            FROM {{c}} WHERE hash(c_customer_sk, 7) % {lakes.rows // rows} = 0""",
    )


def upsert(source: Path) -> str:
    return f"""MERGE INTO {{t}} t USING {named(source)} s ON t.c_customer_id = s.c_customer_id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""


def merges(referee: Referee, lakes: Lakes) -> None:
    def run(title: str, target: float, rows: int) -> None:
        source = referee.copy(upserts(lakes, rows))
        changed, new = count(source, "c_customer_id LIKE 'NEW%'")

        def delta_rs(copy: Path) -> None:
            changes = pq.read_table(data_files(source))
            merge = DeltaTable(copy).merge(changes, "t.c_customer_id = s.c_customer_id", "s", "t", writer_properties=SNAPPY)
            merge.when_matched_update_all().when_not_matched_insert_all().execute()

        def check(copy: Path) -> None:
            expect(count(copy, "c_email_address LIKE 'moved%@example.com'"), (lakes.rows + new, changed))

        referee.run(contest(referee, title, target, lakes.table(), upsert(source), delta_rs, check))

    run("MERGE upsert of 10%", 3, lakes.rows // 10)
    run("MERGE upsert of 1,000 rows", 5, 1000)


def update(referee: Referee, lakes: Lakes) -> None:
    before = count(lakes.table(), "c_email_address IS NOT NULL")

    def delta_rs(copy: Path) -> None:
        # Its SQL has no SHA2, so it streams the table through DuckDB's and overwrites it.
        hashed = f"SELECT * REPLACE sha256(c_email_address) AS c_email_address FROM read_parquet({data_files(copy)})"
        rows = referee.engines.duckdb.sql(hashed).to_arrow_reader()
        write_deltalake(copy, rows, mode="overwrite", writer_properties=SNAPPY)

    def check(copy: Path) -> None:
        expect(count(copy, "length(c_email_address) = 64"), before)

    referee.run(contest(referee, "UPDATE every address to its SHA2", 3, lakes.table(), HASH_ADDRESSES, delta_rs, check))


def compact(referee: Referee, lakes: Lakes) -> None:
    table = lakes.scattered(2000)
    rows = row_count(table)

    def delta_rs(copy: Path) -> None:
        DeltaTable(copy).optimize.compact(writer_properties=SNAPPY)

    def check(copy: Path) -> None:
        expect((row_count(copy), len(data_files(copy)) < 20), (rows, True))

    referee.run(contest(referee, "OPTIMIZE 2,000 small files", 2, table, "OPTIMIZE {t}", delta_rs, check))


def zorder(referee: Referee, lakes: Lakes) -> None:
    def check(copy: Path) -> None:
        expect((row_count(copy), DeltaTable(copy).version()), (lakes.rows, 1))

    def run(title: str, columns: list[str]) -> None:
        def delta_rs(copy: Path) -> None:
            DeltaTable(copy).optimize.z_order(columns, writer_properties=SNAPPY)

        sql = f"OPTIMIZE {{t}} ZORDER BY ({', '.join(columns)})"
        referee.run(contest(referee, title, 2, lakes.table(), sql, delta_rs, check))

    run("ZORDER BY one column", THREE_COLUMNS[:1])
    run("ZORDER BY three columns", THREE_COLUMNS)


def skipping(referee: Referee, lakes: Lakes) -> None:
    """Shows what Z-ordering by the key spares a delete of ten keys."""
    server, table = referee.engines.server, named(referee.copy(lakes.table()))
    keys = tuple(pq.read_table(data_files(lakes.table("keys_sparse")))["c_customer_id"].to_pylist()[::10][:10])
    server.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.targetFileSize' = '4mb')")
    for layout, columns in ("another column", "c_current_addr_sk"), ("the key", "c_customer_id"):
        server.execute(f"OPTIMIZE {table} ZORDER BY {columns}")
        with server.connection.cursor() as cursor:
            cursor.execute(f"EXPLAIN DELETE FROM {table} WHERE c_customer_id IN {keys}")
            plan = dict(zip((column[0] for column in cursor.description), cursor.fetchall()[0], strict=True))
        files = f"reads {plan['files_read']} of {plan['files_in_table']} files, rewrites {plan['files_to_rewrite']}"
        print(f"| Delete ten keys after ZORDER BY {layout}: {files} | | | | | |", flush=True)


def csv_file(lakes: Lakes) -> Path:
    """Returns a folder with one CSV file, of 1 GB for the usual lake."""
    rows = "SELECT * EXCLUDE c_login FROM {c}"
    sql = f"{rows} UNION ALL {rows} WHERE c_customer_sk % 4 = 0"
    return lakes.made("csv", lambda folder: duckdb.from_arrow(lakes.query(sql)).write_csv(str(folder / "customers.csv")))


def loads(referee: Referee, lakes: Lakes) -> None:
    landed, source = referee.copy(csv_file(lakes)), referee.copy(lakes.table())
    schema = pq.read_schema(lakes.files()[0])
    schema = schema.remove(schema.get_field_index("c_login"))
    empty = lakes.made("empty", lambda folder: DeltaTable.create(folder, schema))

    def from_csv(copy: Path) -> None:
        typed = pyarrow.csv.ConvertOptions(column_types=schema, strings_can_be_null=True)
        rows = pyarrow.csv.open_csv(landed / "customers.csv", convert_options=typed)
        write_deltalake(copy, rows, mode="append", writer_properties=SNAPPY)

    def spark_from_csv(copy: Path) -> None:
        reader = referee.engines.spark.read
        typed = reader.format("delta").load(str(copy)).schema
        referee.engines.spark.read.csv(str(landed), typed, header=True).write.save(str(copy), "delta", "append")

    rivals = Rivals(1.5, {"delta-rs": from_csv, "Spark": spark_from_csv})
    sql = f"COPY INTO {{t}} FROM '{landed}' FILEFORMAT = CSV"
    referee.run(
        Work("COPY INTO from 1 GB of CSV", empty, sql, [rivals], lambda copy: expect(row_count(copy), lakes.rows * 5 // 4))
    )

    query = "SELECT * FROM {} WHERE c_birth_year > 1930"
    _, selected = count(source, "c_birth_year > 1930")

    def from_query(copy: Path) -> None:
        rows = QueryBuilder().register("source", DeltaTable(source)).execute(query.format("source"))
        write_deltalake(copy, pa.RecordBatchReader.from_stream(rows), writer_properties=SNAPPY)

    sql = f"CREATE TABLE {{t}} USING DELTA AS {query.format(named(source))}"
    referee.run(
        contest(referee, "CREATE TABLE AS SELECT", 1.5, None, sql, from_query, lambda copy: expect(row_count(copy), selected))
    )


WORKS = {"merge": merges, "update": update, "compact": compact, "zorder": zorder, "skipping": skipping, "load": loads}
