"""Hold each folder to what it may use, by its includes and by its library's undefined symbols.

    check_links.py SOURCE_DIR FOLDER=ARCHIVE...

The core must be a pure function of the journal. libc has clocks, I/O and locales too, so for the
core and its base only the functions listed here will do.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE: dict[str, set[str]] = {
    "core/base": set(),
    "core": {"core/base", "RE2", "msgpack-c", "xxHash", "yajl"},
    "conf": {"core/base", "core", "libyaml", "OpenSSL", "libunistring"},
    "journal": {"core/base", "LMDB", "zstd", "OpenSSL"},
    "replay": {"core/base", "core", "journal"},
    "watchers": {"core/base", "core", "conf", "libuv", "libcurl", "jemalloc"},
    "tools": {"core/base", "core", "conf", "journal", "replay", "watchers", "msgpack-c", "xxHash",
              "libyaml", "yajl", "LMDB", "zstd", "OpenSSL", "libuv", "libcurl", "libmicrohttpd",
              "GnuTLS"},
}

# A library's name: how its headers begin, and how its symbols do.
LIBRARIES = {
    "GnuTLS": ("gnutls/", "gnutls_"),
    "LMDB": ("lmdb", "mdb_"),
    "OpenSSL": ("openssl/", "EVP_|SHA|OPENSSL_|CRYPTO_|RAND_|BIO_|PEM_|X509|SSL_|ERR_|HMAC"),
    "RE2": ("re2/", "_Z|__cxa_|__gxx_|_Unwind_|DW.ref.|__dso_handle"),  # With the runtime of C++.
    "jemalloc": ("jemalloc/", "mallctl"),
    "libcurl": ("curl/", "curl_"),
    "libmicrohttpd": ("microhttpd", "MHD_"),
    "libunistring": (r"unistr\.h", "u8_"),
    "libuv": (r"uv\b", "uv_"),
    "libyaml": (r"yaml\.h", "yaml_"),
    "msgpack-c": ("msgpack", "msgpack_"),
    "xxHash": ("xxh", "XXH"),
    "yajl": ("yajl/", "yajl_"),
    "zstd": ("zstd|zdict", "ZSTD_|ZDICT_"),
}

PURE_FOLDERS = ("core/base", "core")
# Of libm, only what IEEE 754 defines exactly. The program never leaves the C locale, so numbers
# are read and formatted in the same way everywhere.
PURE_FUNCTIONS = set("""
    malloc calloc realloc reallocarray aligned_alloc free qsort qsort_r bsearch abs labs llabs
    memchr memcmp bcmp memcpy memmem memmove mempcpy memrchr memset
    stpcpy strchr strchrnul strcmp strcpy strcspn strlen strncmp strnlen strpbrk strrchr strspn
    strstr strtod snprintf sprintf vsnprintf
    htonl htons ntohl ntohs __assert_fail
    ceil copysign fabs floor fmax fmin frexp ldexp llround lround round sqrt trunc
""".split())
# What compilers and sanitizers add: wide arithmetic, stack guards, instrumentation.
COMPILER_SUPPORT = re.compile(
    r"_GLOBAL_OFFSET_TABLE_|__stack_chk_|__cpu_|__(asan|ubsan|tsan|sanitizer|sancov|gcov)_"
    r"|__(start|stop)_|__(u?(div|mod|divmod)|mulo?|fix(uns)?df|float(un)?|popcount)[td]i")
# What replay/ may not include: any folder of the core but these two.
CORE_INSIDES = re.compile(r"core/(?!base/|record/)\w+/")
# Nor may the headers directly in core/, or they would pass the insides on.
FACADE = re.compile(r"core/\w+\.h")
FORTIFIED = re.compile(r"__(\w+)_chk")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")


def folder_of(path: str) -> str | None:
    return next((folder for folder in [*MAY_USE, "tests"] if path.startswith(folder + "/")), None)


def library_of(name: str, column: int) -> str | None:
    return next((library for library, patterns in LIBRARIES.items()
                 if re.match(patterns[column], name)), None)


def include_faults(root: Path, folder: str) -> Iterator[str]:
    for path in sorted((root / folder).rglob("*.[ch]")):
        name = str(path.relative_to(root))
        if folder_of(name) != folder:
            continue
        for header in INCLUDE.findall(path.read_text()):
            owner = folder_of(header) or library_of(header, 0)
            if ".." in header or (owner and owner not in MAY_USE[folder] | {folder}):
                yield f"{name} includes {header}, which {folder} may not use"
            elif (folder == "replay" or FACADE.fullmatch(name)) and CORE_INSIDES.match(header):
                yield f"{name} includes {header}; ask the core through core/query.h instead"


def tag_faults(root: Path) -> Iterator[str]:
    """C allows one tag for different types in different files, which misleads readers and tools."""
    first: dict[str, Path] = {}
    for path in sorted({path for folder in [*MAY_USE, "tests"]
                        for path in (root / folder).rglob("*.[ch]")}):
        for tag in TAG.findall(path.read_text()):
            if first.setdefault(tag, path) != path:
                yield (f"the tag {tag} is defined in both {first[tag].relative_to(root)} "
                       f"and {path.relative_to(root)}")


def symbols(archive: str, selection: str) -> list[tuple[str, str]]:
    """Return (object file, symbol) for each symbol that nm selects."""
    listing = subprocess.run(["nm", "-A", "-P", "-g", selection, archive], check=True,
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
    return re.findall(r"\[([^\]]+)\]: (\S+)", listing)


def is_pure(symbol: str) -> bool:
    fortified = FORTIFIED.fullmatch(symbol)
    name = fortified[1] if fortified else symbol
    return name in PURE_FUNCTIONS or bool(COMPILER_SUPPORT.match(symbol))


def symbol_faults(folder: str, archive: str, owners: dict[str, str]) -> Iterator[str]:
    for member, symbol in symbols(archive, "--undefined-only"):
        owner = owners.get(symbol) or library_of(symbol, 1)
        if owner and owner not in MAY_USE[folder] | {folder}:
            yield f"{folder}: {member} uses {symbol} from {owner}, which it may not"
        elif not owner and folder in PURE_FOLDERS and not is_pure(symbol):
            yield f"{folder}: {member} uses {symbol}, which is not known to be pure"


def main() -> int:
    root = Path(sys.argv[1])
    archives = dict(word.split("=", 1) for word in sys.argv[2:])
    owners: dict[str, str] = {}
    faults = list(tag_faults(root))
    for folder, archive in archives.items():
        for _, symbol in symbols(archive, "--defined-only"):
            # The linker would take whichever it met first, without a word.
            if not COMPILER_SUPPORT.match(symbol) and owners.setdefault(symbol, folder) != folder:
                faults.append(f"{symbol} is defined in both {owners[symbol]} and {folder}")
    for folder, archive in archives.items():
        faults += [*include_faults(root, folder), *symbol_faults(folder, archive, owners)]
    print("\n".join(faults) or f"{len(archives)} libraries keep to what they may use")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
