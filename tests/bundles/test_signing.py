import base64
import json
import shutil
import subprocess

import pytest

from auditor.bundles import signing
from tests.support.bundles import Forgery, digest, members, write_keys, write_zip


@pytest.fixture
def public(home, author):
    """The author's public key. signed.zip is signed by its private key."""
    private, public = write_keys(home)
    author("export", "nightly", "--out", "signed.zip", "--key", private)
    return public


def test_the_right_key_proves_origin_and_no_key_does_not(cli, public):
    assert cli.json("verify", "signed.zip", "--key", public)["signature"] == "verified"
    assert "not origin" not in cli("verify", "signed.zip", "--key", public).stdout
    assert "not origin" in str(cli.json("verify", "signed.zip")["not_proved"])


def test_a_wrong_key_is_named(cli, refused, home, public):
    wrong = write_keys(home, "stranger")[1]
    assert "Wrong key" in refused("signed.zip", "--key", wrong)
    assert "Wrong key" in cli("import", "signed.zip", "--key", wrong, status=2).stderr


def test_a_signature_cannot_be_stripped_or_moved(refused, public):
    forgery = Forgery("signed.zip")
    assert "statement.dsse.json is missing" in refused(forgery.save("x.zip"))
    files, envelope = members("x.zip"), json.loads(forgery.files["statement.dsse.json"])
    envelope["payload"] = base64.b64encode(files["statement.json"]).decode()
    files["statement.dsse.json"] = json.dumps(envelope, separators=(",", ":"))
    assert "does not match what it signs" in refused(write_zip("x.zip", files), "--key", public)
    forgery.manifest["signer"] = None
    assert "has no signature" in refused(forgery.save("x.zip"), "--key", public)


def test_signing_gives_the_same_bytes_each_time(home, author, public):
    author("export", "nightly", "--out", "again.zip", "--key", "author.pem")
    assert (home / "again.zip").read_bytes() == (home / "signed.zip").read_bytes()


def test_the_envelope_is_dsse_around_an_in_toto_statement(public):
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    files = members("signed.zip")
    envelope = json.loads(files.pop("statement.dsse.json"))
    payload = base64.b64decode(envelope["payload"])
    signed = b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(payload), payload)
    signature = base64.b64decode(envelope["signatures"][0]["sig"])
    load_pem_public_key(public.read_bytes()).verify(signature, signed)
    assert payload == files.pop("statement.json")
    statement = json.loads(payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    subjects = {one["name"]: "sha256:" + one["digest"]["sha256"] for one in statement["subject"]}
    assert subjects == {name: digest(data) for name, data in files.items()}


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_keys_made_as_the_docs_say_work(cli, author, public):
    for command in (
        "genpkey -algorithm ed25519 -out key.pem",
        "pkey -in key.pem -pubout -out key.pub",
        "pkey -in key.pem -aes256 -passout pass:four -out locked.pem",
        "genpkey -algorithm ed448 -out other.pem",
    ):
        subprocess.run(["openssl", *command.split()], check=True)
    author("export", "nightly", "--out", "x.zip", "--key", "key.pem")
    cli("verify", "x.zip", "--key", "key.pub")
    for key, why in (("locked.pem", "is encrypted"), ("other.pem", "another kind of key")):
        assert why in author("export", "nightly", "--out", "x.zip", "--key", key, status=2).stderr


@pytest.mark.parametrize("codec", ["utf-16", "utf-8-sig"])
def test_a_key_saved_on_windows_works(cli, public, codec):
    public.write_text(public.read_text(), codec, newline="\r\n")
    assert cli.json("verify", "signed.zip", "--key", public)["signature"] == "verified"


def test_the_wrong_half_of_a_key_exits_2(cli, author, public):
    said = author("export", "nightly", "--out", "x.zip", "--key", public, status=2).stderr
    assert "not an Ed25519 private key" in said
    said = cli("verify", "signed.zip", "--key", "author.pem", status=2).stderr
    assert "not an Ed25519 public key" in said
    assert "needs a bundle" in cli("verify", "--key", public, status=2).stderr


def test_without_the_extra_a_signed_bundle_still_opens(cli, public, monkeypatch):
    monkeypatch.setattr(signing, "find_spec", lambda name: None)
    assert "sign extra" in str(cli.json("verify", "signed.zip")["not_proved"])
    assert "sign extra" in cli("verify", "signed.zip", "--key", public, status=2).stderr
