"""The programs that the tables measure. `Workload` in kit.py describes the fields."""

from dataclasses import replace

from kit import Workload

MB = 1_000_000

# Input data comes from the sqlite3 source package; train and ref share no file.
TRAIN_FILES = ["ext/fts5/*.c", "doc/*", "src/*.c"]
LARGE_TRAIN_FILES = ["src/*", "doc/*", "tool/*", "ext/*/*", "ext/*/test/*"]
REF_FILES = ["www/c3ref/*", "test/e_*", "www/*.html", "test/*.test"]


def _inputs(
    train_size: int, ref_size: int, train_files: list[str] = TRAIN_FILES
) -> dict[str, dict[str, object]]:
    return {
        "train.dat": {"package": "sqlite3", "globs": train_files, "size": train_size},
        "ref.dat": {"package": "sqlite3", "globs": REF_FILES, "size": ref_size},
    }


LUA_MAIN = "{bench}/programs/lua/main.lua"

# The interpreter: arithmetic, strings, closures and garbage collection, tables and sorting.
LUA = Workload(
    name="lua",
    package="lua5.4",
    sources=["{src}/src/*.c"],
    exclude=["luac.c"],
    # A fixed hash seed and sort pivot, so that every run does the same work.
    cflags=["-I{work}", "-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"],
    libs=["-lm"],
    files={"lua5.4-deb-multiarch.h": '#define DEB_HOST_MULTIARCH "none"\n'},
    train=[LUA_MAIN, "1", "tables:3", "objects:2", "strings:4", "numeric:2"],
    ref=[LUA_MAIN, "2", "numeric:5", "strings:5", "objects:9", "tables:8"],
    is_timed_in_pairs=True,
)

# The amalgamation, running speedtest1 in memory.
SQLITE = Workload(
    name="sqlite",
    package="sqlite3",
    prepare=["{src}/configure --disable-tcl", "make sqlite3.c"],
    sources=["{work}/sqlite3.c", "{src}/test/speedtest1.c"],
    cflags=[
        "-I{work}",
        "-DSQLITE_THREADSAFE=0",
        "-DSQLITE_OMIT_LOAD_EXTENSION",
        "-DSQLITE_TEMP_STORE=3",
    ],
    libs=["-lm"],
    train=["--memdb", "--verify", "--size", "8", "--testset", "main,orm"],
    ref=["--memdb", "--verify", "--size", "25", "--testset", "main,cte,orm"],
    keep=r"Verification Hash: .*",
    is_timed_in_pairs=True,
)

# Compresses and decompresses at several levels, on one thread.
ZSTD = Workload(
    name="zstd",
    package="libzstd",
    sources=[
        "{src}/lib/common/*.c",
        "{src}/lib/compress/*.c",
        "{src}/lib/decompress/*.c",
        "{bench}/programs/zstd_main.c",
    ],
    cflags=["-I{src}/lib", "-DZSTD_MULTITHREAD", "-DZSTD_DISABLE_ASM", "-pthread"],
    libs=["-pthread"],
    inputs=_inputs(6 * MB, 20 * MB),
    train=["{work}/train.dat", "0", "1", "3", "7", "12"],
    ref=["{work}/ref.dat", "0", "1", "3", "6", "9", "12"],
    is_timed_in_pairs=True,
)

# Compresses, then decompresses.
BZIP2 = Workload(
    name="bzip2",
    package="bzip2",
    sources=["{src}/*.c", "{bench}/programs/bzip2_main.c"],
    exclude=["bzip2.c", "bzip2recover.c", "dlltest.c", "mk251.c", "spewG.c", "unzcrash.c"],
    cflags=["-I{src}"],
    inputs=_inputs(3 * MB, 9 * MB),
    train=["{work}/train.dat"],
    ref=["{work}/ref.dat"],
    is_timed_in_pairs=True,
)

# C++: compiles patterns, then searches and captures line by line.
RE2 = Workload(
    name="re2",
    package="re2",
    sources=[
        "{src}/re2/*.cc",
        "{src}/util/rune.cc",
        "{src}/util/strutil.cc",
        "{bench}/programs/re2_*.cc",
    ],
    cflags=["-I{src}", "-std=c++17", "-DNDEBUG", "-pthread"],
    libs=["-pthread"],
    inputs=_inputs(2 * MB, 10 * MB),
    train=["{work}/train.dat"],
    ref=["{work}/ref.dat"],
    is_timed_in_pairs=True,
)

# Bound by memory: sorts the suffixes of a text, checks them and searches them.
DIVSUFSORT = Workload(
    name="divsufsort",
    package="libdivsufsort",
    prepare=["cmake -S {src} -B . -DBUILD_EXAMPLES=OFF -DCMAKE_C_COMPILER=clang-19"],
    sources=["{src}/lib/*.c", "{bench}/programs/divsufsort_main.c"],
    cflags=["-I{work}/include", "-I{src}/include", "-DHAVE_CONFIG_H", "-DNDEBUG"],
    # Five bytes of memory for each of text, so that training outgrows the cache too.
    inputs=_inputs(11 * MB, 14 * MB, LARGE_TRAIN_FILES),
    train=["{work}/train.dat", "100000"],
    ref=["{work}/ref.dat", "150000"],
)

# Phases: coarsens, cuts and refines a mesh, all at once and then by recursive bisection.
METIS = Workload(
    name="metis",
    package="metis",
    sources=[
        "{src}/libmetis/*.c",
        *(f"{{src}}/GKlib/{name}.c" for name in "error mcore memory random timers util".split()),
        "{bench}/programs/metis_main.c",
    ],
    exclude=["frename.c", "mesh.c", "meshpart.c", "parmetis.c", "stat.c"],
    cflags=[
        *(f"-I{{src}}/{folder}" for folder in ("include", "libmetis", "GKlib")),
        *("-DLINUX", "-DNDEBUG", "-DNDEBUG2", "-fno-strict-aliasing"),
    ],
    libs=["-lm"],
    train=["{src}/graphs/copter2.graph", "12", "100"],
    ref=["{src}/graphs/mdual.graph", "8", "256"],
)

# C++ with many virtual calls: builds, parses, copies, compares, visits and prints documents.
TINYXML2 = Workload(
    name="tinyxml2",
    package="tinyxml2",
    sources=["{src}/tinyxml2.cpp", "{bench}/programs/tinyxml2_main.cc"],
    cflags=["-I{src}", "-DNDEBUG"],
    inputs=_inputs(4 * MB, 10 * MB),
    train=["{work}/train.dat", "6"],
    ref=["{work}/ref.dat", "8"],
    is_timed_in_pairs=True,
)

# C++ with many small nodes: writes, parses, copies and compares documents.
JSONCPP = Workload(
    name="jsoncpp",
    package="libjsoncpp",
    sources=["{src}/src/lib_json/*.cpp", "{bench}/programs/jsoncpp_main.cc"],
    cflags=["-I{src}/include", "-DNDEBUG"],
    inputs=_inputs(1 * MB, 4 * MB),
    train=["{work}/train.dat", "2"],
    ref=["{work}/ref.dat", "2"],
)

# Keeps its nodes in blocks of 32 KB: parses, queries and copies one large document.
PUGIXML = Workload(
    name="pugixml",
    package="pugixml",
    sources=["{src}/src/pugixml.cpp", "{bench}/programs/pugixml_main.cc"],
    cflags=["-I{src}/src", "-DNDEBUG"],
    inputs=_inputs(1 * MB, 4 * MB),
    train=["{work}/train.dat", "4"],
    ref=["{work}/ref.dat", "12"],
)

# Two compression threads that run the same code.
ZSTD_MT = replace(
    ZSTD,
    name="zstd-mt",
    train=["{work}/train.dat", "2", "3", "7", "12"],
    ref=["{work}/ref.dat", "2", "3", "6", "9", "12"],
)

# Sixteen threads in one small function.
CORRELATED = Workload(
    name="correlated",
    sources=["{bench}/../test-suite/cases/correlated.c"],
    cflags=["-pthread"],
    libs=["-pthread"],
    ref=["apart", "16"],
)

# Two threads that each replace their own blocks, and a producer with a consumer.
TWO_ALLOCATORS = Workload(
    name="two-allocators",
    sources=["{bench}/programs/allocating_threads.c"],
    cflags=["-pthread"],
    libs=["-pthread"],
    train=["apart", "1"],
    ref=["apart", "10"],
)
PRODUCER = replace(TWO_ALLOCATORS, name="producer", train=["handed", "1"], ref=["handed", "10"])

REAL_PROGRAMS = [LUA, SQLITE, ZSTD, BZIP2, RE2]
FEEDBACK_PROGRAMS = [*REAL_PROGRAMS, DIVSUFSORT, METIS, TINYXML2]
THREADED = [ZSTD_MT, CORRELATED]
ALLOCATING = [JSONCPP, PUGIXML, TINYXML2, LUA]
ALLOCATING_THREADS = [TWO_ALLOCATORS, PRODUCER]
