"""Write rewritten/: archives of kinds that no pg_dump from 9.5 on writes, made from ones that it did.

Usage: rewrite.py   (run from the corpus folder)
"""
import gzip, os, pathlib, shutil


def integer(n):
    return bytes([n < 0]) + abs(n).to_bytes(4, "little")


def older(data, minor):
    """A custom 1.12 archive as 1.11, or as 1.10, which has no sections. Neither has offsets, as from a pipe."""
    at = 0

    def take(size):
        nonlocal at
        at += size
        return data[at - size:at]

    def string():
        head = take(5)
        return head if head[0] else head + take(int.from_bytes(head[1:], "little"))

    def strings(count):
        return b"".join(string() for _ in range(count))

    out = take(6) + bytes([minor]) + take(5 + 8 * 5)[1:] + strings(3)
    count = take(5)
    out += count
    for _ in range(int.from_bytes(count[1:], "little")):
        out += take(10) + strings(4)
        section = take(5)
        out += (section if minor == 11 else b"") + strings(7)
        while (dependency := string()) != integer(-1):
            out += dependency
        out += dependency + bytes([3 if take(9)[0] == 3 else 1]) + bytes(8)
    return out + data[at:]


shutil.rmtree("rewritten", ignore_errors=True)
os.mkdir("rewritten")
for minor in (10, 11):
    pathlib.Path(f"rewritten/v1.{minor}.dump").write_bytes(older(pathlib.Path("archives/pg9.5-gzip.dump").read_bytes(), minor))

# Babelfish's pg_dump writes some tables as INSERT, and the others as COPY.
mixed = pathlib.Path(shutil.copytree("wrapped/original/shop-dir", "rewritten/copy-and-insert"))
copy = b"COPY public.products (sku, title, note) FROM stdin;\n"
toc = (mixed / "toc.dat").read_bytes()
assert integer(len(copy)) + copy in toc
(mixed / "toc.dat").write_bytes(toc.replace(integer(len(copy)) + copy, integer(-1)))
rows = ["'A-1', 'Kettle', 'two\nlines'", "'A-2', 'Café set', 'a\r\nb'", "'A-3', 'Mug', NULL", "'A-4', 'Tray', ''"]
inserts = "".join(f"INSERT INTO public.products VALUES ({row});\n" for row in rows) + "\n\n"
max(mixed.glob("*.dat.gz")).write_bytes(gzip.compress(inserts.encode(), mtime=0))
