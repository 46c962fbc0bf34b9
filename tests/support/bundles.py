"""Makes keys, and alters bundles as a careless hand or a careful forger would."""

import hashlib
import json
import zipfile

import pytest

from auditor.bundles import format


def write_keys(folder, name="author"):
    """The paths of a new private key and of its public key."""
    pytest.importorskip("securesystemslib", reason="signing needs the sign extra")
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())
    private, public, pem = folder / f"{name}.pem", folder / f"{name}.pub", forms.Encoding.PEM
    private.write_bytes(key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption()))
    public.write_bytes(key.public_key().public_bytes(pem, forms.PublicFormat.SubjectPublicKeyInfo))
    return private, public


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(path, files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Forgery:
    """A bundle to edit. Saving it makes every hash and the Statement agree again."""

    def __init__(self, path):
        self.files = members(path)
        self.manifest = json.loads(self.files["manifest.json"])
        self.lines = [json.loads(line) for line in self.files["entries.jsonl"].splitlines()]

    def bodies(self, kind):
        return [line["body"] for line in self.lines if line["kind"] == kind]

    def cell(self, task, arm=None):
        cells = self.bodies("cell")
        return next(c for c in cells if c["key"][0] == task and arm in (None, c["key"][1]))

    def drop(self, body):
        self.lines = [line for line in self.lines if line["body"] is not body]

    def read(self, held):
        return self.files[format.member_of(held)]

    def store(self, data):
        self.files[format.member_of(digest(data))] = data
        return digest(data)

    def rewrite_verdict(self, cell, **changes):
        verdict = {**json.loads(self.read(cell["verdict"])), **changes}
        cell["verdict"] = self.store(json.dumps(verdict).encode())

    def rename_scorer(self):
        scorer = digest(b"another scorer")
        self.manifest["table"]["scorer"] = scorer
        for body in self.bodies("namespace") + self.bodies("control"):
            body["scorer"] = scorer
        for cell in self.bodies("cell"):
            cell["bindings"]["scorer"]["digest"] = scorer

    def mark_redacted(self, cell):
        for name, held in {**cell["files"], "verdict": cell["verdict"]}.items():
            mark = {"name": name, "original": digest(name.encode()), "published": held}
            self.manifest["redactions"].append(mark)

    def save(self, path):
        entries = "".join(
            json.dumps(line, separators=(",", ":"), sort_keys=True) + "\n" for line in self.lines
        )
        files = {
            name: data
            for name, data in self.files.items()
            if name.startswith("AUDITOR") or (name.startswith("files/") and name[6:] in entries)
        }
        files["entries.jsonl"] = entries.encode()
        files["manifest.json"] = json.dumps(self.manifest).encode()
        digests = {name: digest(data) for name, data in files.items()}
        files["statement.json"] = format.statement(digests, files["manifest.json"])
        return write_zip(path, files)
