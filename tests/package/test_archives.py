"""Installing is all or nothing, whatever the file holds and wherever it is cut off."""

import gzip
import json
import random
import shutil
import tarfile

from harness import (
    FAULTS,
    SCRIPT,
    ShellTest,
    main,
    manifest_of,
    member,
    pack,
    package,
    snapshot,
    unpack,
    wrap,
)

OLD = {"include/demo.h": b"old", "share/demo/gone.txt": b"old"}
NEW = {"include/demo.h": b"new", "lib64/libdemo.so": bytes(range(256)) * 64}
WHOLE = {**NEW, "manifest": manifest_of(NEW)}


def hostile_files(outside):
    good = pack(WHOLE)
    tar = gzip.decompress(good[len(SCRIPT) :].split(b"\n", 1)[1])
    yield "not an Anax operator package", b"hello\n" * 200
    yield "format other than 1", good.replace(b"format 1", b"format 2")
    yield "script was altered", good.replace(b"shift\n", b"shift; true\n")
    yield "was altered", good + b"\n"
    for size in (0, 5, len(SCRIPT) + 12, len(good) // 2, len(good) - 1):
        yield "truncated", good[:size]
    yield "damaged", wrap(gzip.compress(tar)[:150])
    yield "damaged", wrap(gzip.compress(tar[:2000]))
    yield "gzipped just once", wrap(gzip.compress(gzip.compress(tar)))

    for path in (str(outside), "../escaped", "include/../../../../../escaped"):
        yield "leaves the package's folder", pack(WHOLE, member(path, b"x"))
        yield "leaves the package's folder", pack({"manifest": manifest_of({path: b"x"})})
    for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
        link = member("share/link", type=kind, linkname=str(outside.parent))
        yield "is a link", pack(WHOLE, link + member("share/link/escaped", b"x"))
    yield "not a regular file", pack(WHOLE, member("share/pipe", type=tarfile.FIFOTYPE))
    yield "?[2J", pack(WHOLE, member("share/\x1b[2J"))
    yield "more than 200 bytes", pack(WHOLE, member("share/" + "x" * 200))
    yield "twice", pack(WHOLE, member("include/demo.h", b"x"))

    yield "too large", pack(WHOLE, member("share/huge", size=1 << 40))
    yield "too large", pack({f"share/{number}": b"" for number in range(1026)})
    padding = {"comment": "x" * 900000}
    padded = b"".join(member(f"share/{number}", pax_headers=padding) for number in range(5))
    yield "4 MiB of headers", pack(WHOLE, padded)

    yield "no manifest", pack(NEW)
    yield "demo.h was altered", pack({**WHOLE, "include/demo.h": b"bad"})
    yield "does not list", pack({**WHOLE, "share/extra": b""})
    yield "lacks", pack({"manifest": WHOLE["manifest"]})
    yield "format 2", pack({**WHOLE, "manifest": WHOLE["manifest"].replace(b" 1\n", b" 2\n", 1)})
    yield 'the vendor ".."', package(NEW, vendor="..")
    yield "not plain text", package(NEW, name="\x1b[2J")
    yield "built for vax", package(NEW, machine="vax")
    yield "no folder that a package may have", package({"manifests/other.manifest": b""})
    yield "must be a folder", package({"share/a": b"", "share/a/b": b""})


class Archives(ShellTest):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "a.run"
        self.install(package(OLD))
        self.before = snapshot(self.home / "opp")

    def install(self, content, options="", status=0):
        self.file.write_bytes(content)
        return self.shell(f"anax op install a.run {options}", status)

    def assert_refused(self, content, reason):
        self.assertIn(reason, self.install(content, status=1))
        self.assertEqual(snapshot(self.home / "opp"), self.before)

    def assert_holds(self, files):
        found = snapshot(self.vendor)
        ours = ("manifests/", "scripts/")
        self.assertEqual({path: found[path] for path in found if not path.startswith(ours)}, files)

    def test_hostile_files_are_refused_with_the_reason(self):
        for reason, content in hostile_files(self.folder / "escaped"):
            with self.subTest(reason):
                self.assert_refused(content, reason)
        self.refused("truncate -s 300M a.run; anax op install a.run", "too large")
        self.refused("mkfifo pipe.run; anax op install pipe.run", "not a regular file")
        self.assertEqual(list(self.folder.rglob("escaped")), [])

    def test_no_change_to_a_signed_package_gets_in(self):
        self.file.write_bytes(pack(WHOLE))
        self.shell("anax op keygen k; anax op sign a.run -k k.key; anax op trust -k k.pub")
        self.shell("anax op verify a.run; anax op install a.run")
        self.before = snapshot(self.home / "opp")
        good = self.file.read_bytes()
        files = unpack(good)
        chance = random.Random(6)

        def flipped(content):
            changed = bytearray(content)
            changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
            return bytes(changed)

        for _ in range(15):
            self.assert_refused(flipped(good), "a.run: ")
            self.assert_refused(pack({**files, "manifest": flipped(files["manifest"])}), "a.run: ")
        text, signature = files["manifest"].rsplit(b" ", 1)
        self.assert_refused(pack({**files, "manifest": text + b" " + signature.upper()}), "valid")
        self.assert_refused(package(OLD), "has a trusted signature")
        self.install(package(OLD), "--force")
        self.assert_holds(OLD)

    def test_an_install_that_is_cut_off_changes_nothing(self):
        self.file.write_bytes(pack(WHOLE))
        self.refused("ulimit -f 8; trap '' XFSZ; anax op install a.run", "File too large")
        self.assertEqual(snapshot(self.home / "opp"), self.before)
        self.refused("ulimit -c 0 -f 8; anax op install a.run || kill -l $?", "XFSZ", 0)
        self.assert_holds(OLD)
        self.shell("anax op install a.run")
        self.assert_holds(NEW)
        self.assertEqual([path.name for path in (self.home / "opp").iterdir()], ["vendors"])

    def test_a_file_system_that_cannot_exchange_folders(self):
        self.file.write_bytes(pack(WHOLE))
        self.shell(f"TEST_DIE_BEFORE_MOVING=.draft {FAULTS} anax op install a.run", 9)
        self.refused("anax op remove cust/absent", "is not installed")
        self.assertEqual(snapshot(self.home / "opp"), self.before)
        self.shell(f"{FAULTS} anax op install a.run")
        self.assert_holds(NEW)

    def test_packages_and_other_files_share_a_vendor(self):
        other, notes = {"include/other.h": b"other"}, {"include/notes.txt": b"mine"}
        (self.vendor / "include/notes.txt").write_bytes(b"mine")
        self.install(package(other, name="other"))
        self.install(pack(WHOLE))
        self.assert_holds(NEW | other | notes)
        self.before = snapshot(self.home / "opp")
        self.assert_refused(package(other), "belongs to the package cust/other")
        self.assert_refused(package(notes), "belongs to no package")
        self.shell('"$ASCEND_HOME_PATH/opp/vendors/cust/scripts/install.sh" --home copy')
        rows = json.loads(self.shell("anax op list --json --home copy"))
        self.assertEqual([row["name"] for row in rows], ["demo", "other"])
        self.shell("anax op remove demo")
        self.assert_holds(other | notes)

    def test_a_link_in_the_vendors_folder_is_not_followed(self):
        (self.folder / "outside").mkdir()
        (self.vendor / "lib64").symlink_to(self.folder / "outside")
        self.assertIn("must be a folder", self.install(pack(WHOLE), status=1))
        self.assertEqual(snapshot(self.folder / "outside"), {})

    def test_installs_at_once_lose_nothing(self):
        expected = dict(OLD)
        for number in range(6):
            files = {f"share/{number}": b"x"}
            (self.folder / f"{number}.run").write_bytes(package(files, name=f"n{number}"))
            expected |= files
        self.shell("for file in [0-9].run; do anax op install $file & done; wait")
        self.assert_holds(expected)

    def test_keys_are_private_and_never_overwritten(self):
        self.shell("umask 0; anax op keygen k; cp k.key open.key; chmod 644 open.key; touch t.pub")
        secret = (self.folder / "k.key").read_text()
        self.assertEqual((self.folder / "k.key").stat().st_mode & 0o777, 0o600)
        self.refused("anax op keygen k", "never overwritten")
        self.refused("anax op keygen t", "never overwritten")
        self.assertEqual((self.folder / "k.key").read_text(), secret)
        self.assertFalse((self.folder / "t.key").exists())
        self.refused("anax op sign a.run --key open.key", "chmod 600")
        self.refused("anax op sign a.run --key k.pub", "it is a public key")
        self.refused("anax op trust --key k.key", "it is a secret key")

    def test_openssl_accepts_the_signature(self):
        if not shutil.which("openssl") or "OpenSSL 3" not in self.shell("openssl version"):
            self.skipTest("this needs OpenSSL 3")
        self.shell("anax op keygen k; anax op sign a.run --key k.key")
        text, line = unpack(self.file.read_bytes())["manifest"].split(b"signature ")
        key, signature = line.decode().split()
        self.assertEqual(text, manifest_of(OLD))
        self.assertEqual((self.folder / "k.pub").read_text(), f"anax-public-key 1 {key}\n")
        (self.folder / "text").write_bytes(text)
        (self.folder / "key").write_bytes(bytes.fromhex("302a300506032b6570032100" + key))
        (self.folder / "signature").write_bytes(bytes.fromhex(signature))
        self.shell(
            "openssl pkeyutl -verify -rawin -in text -pubin -keyform DER -inkey key "
            "-sigfile signature"
        )


if __name__ == "__main__":
    main()
