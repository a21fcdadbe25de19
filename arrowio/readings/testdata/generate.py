"""Writes the Parquet and Arrow files of this directory with the libraries that users write theirs with.

Run it here with pandas, pyarrow, duckdb and xarray installed. Every file in same/ holds the rows of
`frame`, which formats_test.go computes too.
"""

import decimal
import pathlib

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xarray as xr

i = np.arange(300)
frame = pd.DataFrame(
    {
        "lon": -3 + (i % 20) * 0.25,
        "lat": 50 + (i % 7) * 0.5,
        "time": pd.Timestamp("2021-03-04") + pd.to_timedelta(i // 20, "D"),
        "value": np.where(i % 11 == 3, np.nan, (i * 37 % 301 - 150) / 4),
        "height": (i.astype("uint32") * np.uint32(2654435761)).astype("int32"),  # deltas that overflow
        "land": [f"class {n}" for n in i * i % 13 // 3],
    }
)
table = pa.Table.from_pandas(frame).replace_schema_metadata()
pathlib.Path("same").mkdir(exist_ok=True)


def cast(**types):
    t = table
    for name, kind in types.items():
        t = t.set_column(t.column_names.index(name), name, t[name].cast(kind))
    return t


def write(name, t=table, **options):
    pq.write_table(t, f"same/{name}.parquet", store_schema=False, **{"compression": "zstd"} | options)


def write_arrow(path, t, compression="zstd", rows=None):
    with pa.ipc.new_file(path, t.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
        out.write_table(t, max_chunksize=rows)


frame.to_parquet("same/pandas.parquet")
frame.astype({"land": "category"}).set_index("time").to_parquet("same/pandas_categories.parquet", row_group_size=110)
frame.assign(time=frame.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")).to_parquet("same/pandas_zone.parquet")
frame.astype({"land": "category"}).to_feather("same/pandas.feather")

for codec in ["none", "gzip", "brotli", "lz4"]:
    write(codec, compression=codec)
write("checksums", compression="none", write_page_checksum=True, row_group_size=200)
write("small_pages_v2", data_page_version="2.0", data_page_size=64, write_batch_size=50, dictionary_pagesize_limit=100)
split = dict.fromkeys(["lon", "lat", "time", "value", "height"], "BYTE_STREAM_SPLIT")
write("stream_split", cast(lat="float32"), use_dictionary=False, column_encoding=split | {"land": "DELTA_LENGTH_BYTE_ARRAY"})
deltas = {"time": "DELTA_BINARY_PACKED", "height": "DELTA_BINARY_PACKED", "land": "DELTA_BYTE_ARRAY"}
write("deltas", cast(time=pa.timestamp("ns")), use_dictionary=False, column_encoding=deltas, compression="none")
write("int96", use_deprecated_int96_timestamps=True)
write("millis_half", cast(time=pa.timestamp("ms", "UTC"), lon="float16"))
write("text", cast(time="string", value="string"))
decimals = cast(time="date32", lon=pa.decimal128(5, 2), lat=pa.decimal128(12, 1), value=pa.decimal128(38, 18))
write("decimals", decimals)
write("decimal_integers", decimals, store_decimal_as_integer=True)
nested = table.add_column(0, "tags", pa.array([[{"a": 1, "b": "x"}]] * len(i))).append_column("nothing", pa.nulls(len(i)))
write("nested", nested)

write_arrow("same/nested.arrow", nested, rows=110)
write_arrow("same/decimals.arrow", decimals)
short = cast(lon=pa.decimal32(5, 2), value=pa.decimal64(12, 2))
write("decimal32", short)
write_arrow("decimal32.arrow", short.slice(0, 2))
narrow = cast(time=pa.timestamp("s"), lon="float32", lat="float16", land=pa.string_view())
write_arrow("same/views.arrow", narrow)
with pa.ipc.new_stream("same/stream.arrows", cast(land="large_string").schema) as stream:
    stream.write_table(cast(land="large_string"), max_chunksize=200)

for version in ["V1", "V2"]:
    duckdb.sql(f"COPY frame TO 'same/duckdb_{version.lower()}.parquet' (PARQUET_VERSION {version}, COMPRESSION zstd)")
duckdb.sql("COPY frame TO 'same/duckdb_plain_v2.parquet' (PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1)")

# A masked global grid: float32, latitude descending, longitude from 0 to 360, nanoseconds.
sst = np.arange(24, dtype="float32").reshape(2, 3, 4)
sst[:, 1, 2] = np.nan
coordinates = {
    "time": np.array(["2020-01-01T12", "2020-02-01T12"], "datetime64[ns]"),
    "latitude": np.array([10.1, 10.0, 9.9], "float32"),
    "longitude": np.array([0.1, 179.9, 180.1, 359.9], "float32"),
}
xr.Dataset({"sst": (list(coordinates), sst)}, coordinates).to_dataframe().to_parquet("xarray.parquet")

# The shape of the European Environment Agency's downloads.
eea = {
    "Samplingpoint": ["DE/SPO.1", "DE/SPO.1", "DE/SPO.2", "DE/SPO.2"],
    "Pollutant": pa.array([5] * 4, "int32"),
    "Start": pa.array(pd.to_datetime(["2022-07-01 01:00", "2022-07-01 02:00"] * 2)),
    "Value": pa.array(map(decimal.Decimal, ["12.34", "-999", "-0.5", "7"]), pa.decimal128(38, 18)),
    "Unit": ["ug.m-3"] * 4,
    "Validity": pa.array([1, -1, 2, 1], "int32"),
}
pq.write_table(pa.table(eea), "eea.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

# A wide table whose index has no name, and a table of the rarer types.
pd.DataFrame({"A": [1.5, np.nan], "007": [3, 4]}, pd.to_datetime(["2021-03-04", "2021-03-06"])).to_parquet("wide.parquet")
rare = pa.table(
    {
        "x": pa.array([4_000_000_000, 1000], "uint32"),
        "y": pa.array([-100, 100], "int8"),
        "date": pa.array([18690, None], "date32"),
        "time": pa.array([3_600_000, 0], pa.time32("ms")),
        "value": pa.array([7, 8], "uint16"),
        "valid": [True, False],
    }
)
pq.write_table(rare, "rare.parquet", store_schema=False, data_page_version="2.0")
write_arrow("rare.arrow", rare, compression=None)
