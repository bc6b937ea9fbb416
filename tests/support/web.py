"""A web server that can be told to fail, and that also answers as the Hugging Face Hub does."""

import base64
import datetime
import hashlib
import ipaddress
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

REPOSITORY = "datasets/owner/photos"


class WebServer(ThreadingHTTPServer):
    """Serves `files`. With a `certificate` it speaks https."""

    def __init__(self, files=None, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {} if files is None else files
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.has_ranges = self.has_lengths = True
        self.authorization = self.query = None  # What a request must have.
        self.status_if_missing = 404
        self.moved_to = None  # Another server, which has the files.
        self.fault = lambda: None  # A status, "hang up" or "half", for a request of a file.
        self.authorizations, self.bytes_sent = set(), 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def require_password(self, user, password):
        self.authorization = f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"

    def handle_error(self, *_):
        pass  # Clients hang up on answers that they do not need.


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        server, parts = self.server, urlsplit(self.path)
        server.authorizations.add(self.headers["Authorization"])
        if server.authorization not in {None, self.headers["Authorization"]}:
            return self.answer(401, headers={"X-Error-Code": "RepoNotFound"})
        if server.query not in {None, parts.query}:
            return self.answer(403)
        if parts.path.startswith(api := f"/api/{REPOSITORY}"):
            return self.describe(unquote(parts.path.removeprefix(api)), parse_qs(parts.query))
        name = unquote(parts.path[1:]).removeprefix(f"{REPOSITORY}/resolve/main/")
        if server.moved_to:
            there = f"{server.moved_to.url}/{quote(name)}?{server.moved_to.query or ''}"
            return self.answer(302, headers={"Location": there})
        return self.send_file(name)

    def send_file(self, name):
        server, fault = self.server, self.server.fault()
        if fault == "hang up":
            self.close_connection = True
            return None
        if any(other.startswith(f"{name}/") for other in server.files):
            return self.answer(200, b"<html>", {"Content-Type": "text/html"})
        if isinstance(fault, int) or (content := server.files.get(name)) is None:
            return self.answer(fault if isinstance(fault, int) else server.status_if_missing)
        status, headers = 200, {"ETag": f'"{_digest(content)}"'}
        if server.has_ranges and (asked := re.findall(r"\d+", self.headers["Range"] or "")):
            start, last, size = int(asked[0]), min(int(asked[1]), len(content) - 1), len(content)
            status, content = 206 if start < size else 416, content[start : last + 1]
            headers["Content-Range"] = f"bytes {f'{start}-{last}' if content else '*'}/{size}"
        return self.answer(status, content, headers, is_cut=fault == "half")

    def describe(self, path, options):
        """The repository itself, or the files in one of its folders."""
        if not path.startswith("/tree/main"):
            return self.answer(200, json.dumps({"id": "owner/photos"}).encode())
        folder, found = f"{path.removeprefix('/tree/main')}/".lstrip("/"), {}
        for name, content in self.server.files.items():
            if name.startswith(folder):
                size, oid = len(content), _digest(content)
                found[name] = {"type": "file", "path": name, "size": size, "oid": oid}
                while len(name := name.rpartition("/")[0]) > len(folder) - 1 and name:
                    found[name] = {"type": "directory", "path": name, "size": 0, "oid": "0"}
        if not found:
            return self.answer(404, headers={"X-Error-Code": "EntryNotFound"})
        is_deep = options.get("recursive", [""])[0].lower() == "true"
        listed = [it for name, it in found.items() if is_deep or "/" not in name[len(folder) :]]
        return self.answer(200, json.dumps(listed).encode())

    def answer(self, status, content=b"", headers=None, is_cut=False):
        self.send_response(status)
        self.close_connection = is_cut or not self.server.has_lengths
        if self.server.has_lengths:
            self.send_header("Content-Length", len(content))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.server.bytes_sent += len(content := content[: len(content) // 2 if is_cut else None])
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _digest(content):
    return hashlib.sha1(content).hexdigest()


def write_certificate(path):
    """One for 127.0.0.1 that signs itself, with its key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(host, critical=False).sign(key, hashes.SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(private + certificate.public_bytes(Encoding.PEM))
    return path
