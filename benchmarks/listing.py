"""The time to list a million keys on S3, from a server that only lists, and takes 100 ms to."""

import argparse
import hashlib
import multiprocessing
import os
import time
from bisect import bisect_right
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from vcray.storage import s3

LATENCY = 0.1
NAMES = {
    "numbered": lambda n: f"{n:012}.jpg",
    "folders": lambda n: f"{n // 10_000:05}/{n:09}.jpg",
    "hashed": lambda n: f"{hashlib.md5(b'%d' % n).hexdigest()}.jpg",
}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, keys: list[str]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.keys, self.requests = keys, multiprocessing.Value("i", 0)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self) -> None:
        time.sleep(LATENCY)
        self.server.requests.value += 1
        query, keys = dict(parse_qsl(urlsplit(self.path).query)), self.server.keys
        start = int(
            query.get("continuation-token", bisect_right(keys, query.get("start-after", "")))
        )
        stop = start + int(query.get("max-keys", 1000))
        contents = "".join(
            f"<Contents><Key>{key}</Key><LastModified>2027-01-01T00:00:00.000Z</LastModified>"
            f"<ETag>&quot;{'0' * 32}&quot;</ETag><Size>1</Size>"
            "<StorageClass>STANDARD</StorageClass></Contents>"
            for key in keys[start:stop]
        )
        body = (
            f"<ListBucketResult><Name>bucket</Name><NextContinuationToken>{stop}"
            f"</NextContinuationToken><IsTruncated>{str(stop < len(keys)).lower()}</IsTruncated>"
            f"{contents}</ListBucketResult>"
        ).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=list(NAMES))
    options = parser.parse_args()
    os.environ.update(AWS_ACCESS_KEY_ID="any", AWS_SECRET_ACCESS_KEY="any")
    for kind in options.only:
        keys = sorted(f"train2017/{NAMES[kind](number)}" for number in range(options.keys))
        with Server(keys) as server:
            process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
            process.start()
            try:
                os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
                started, cpu = time.perf_counter(), time.process_time()
                for file, key in zip(s3.walk("s3://bucket/train2017"), keys, strict=True):
                    assert file.location.endswith(key)
                seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
            finally:
                process.kill()
        print(
            f"{len(keys):,} keys, {kind}: {seconds:.1f} s, with {cpu:.1f} s of CPU, in "
            f"{server.requests.value:,} requests. Page after page would wait "
            f"{len(keys) / 1000 * LATENCY:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
