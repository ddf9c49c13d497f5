"""Photos with a known face box, made from the built-in people, and a loopback web server."""

import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from ocelot.simulation.following.assets import builtin_folder, open_library
from ocelot.simulation.following.assets.library import read_manifest

SIZE = (170, 200)


@cache
def drawn(kind):
    """Built-in assets of the train split in the order of drawing, as ids differ between processors."""
    return [a for a in read_manifest(builtin_folder()).assets if (a.kind, a.split) == (kind, "train")]


@cache
def _sitters(hat):
    library = open_library(["builtin"])
    wanted = {"hat": hat, "glasses": False, "beard": False}
    faces = [face for face in drawn("face") if face.notes["pose"] == "frontal"]
    return library, [face for face in faces if face.attributes == wanted]


def portrait(number, hat=False, backdrop=(70, 110, 160, 255)):
    """An RGBA photo and the box of its face, which is 70 px high and at a different place in each."""
    library, faces = _sitters(hat)
    face = faces[number]
    card = Image.open(library.path(face.id))
    card = card.resize((round(card.width * 0.7), round(card.height * 0.7)))
    box = np.array(face.box) * 0.7
    left, top = np.round((70 + number * 7 % 30, 90 + number * 11 % 25) - (box[:2] + box[2:]) / 2).astype(int)
    layer = Image.new("RGBA", SIZE)
    layer.paste(card, (left, top))
    return Image.alpha_composite(Image.new("RGBA", SIZE, backdrop), layer), box + (left, top) * 2


def room(number=0, size=(512, 384)):
    """The left end of a built-in wall, 3 m high."""
    library, _ = _sitters(False)
    wall = Image.open(library.path(drawn("background")[number].id))
    return wall.crop((0, 0, wall.height * size[0] // size[1], wall.height)).resize(size)


def with_person(photo, number, face_px, centre, pose="frontal", tilt_deg=0):
    """A copy of the photo with a built-in person in it, whose face is `face_px` high."""
    library, _ = _sitters(False)
    face = [face for face in drawn("face") if face.notes["pose"] == pose][number]
    x0, y0, x1, y1 = face.box
    card = Image.new("RGBA", (400, 400))
    card.paste(Image.open(library.path(face.id)), (round(200 - (x0 + x1) / 2), round(200 - (y0 + y1) / 2)))
    side = round(400 * face_px / (y1 - y0))
    card = card.rotate(tilt_deg, Image.Resampling.BICUBIC).resize((side, side))
    photo = photo.copy()
    photo.paste(card, (centre[0] - side // 2, centre[1] - side // 2), card)
    return photo


def save_portraits(folder, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        portrait(number)[0].convert("RGB").save(folder / f"{number}.jpg", quality=92)
    return folder


@contextmanager
def serving(answer):
    """Yields the address of a server that replies `answer(path, headers, body)`: a status, bytes and
    any number of (header, value)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, data, *more = answer(self.path, self.headers, body)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            for header in more:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
