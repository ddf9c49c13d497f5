"""Train a small language-conditioned policy on an Ocelot dataset, and export it as ONNX.

    python examples/train_policy.py DATASET policy.onnx
    ocelot evaluate --policy policy.onnx

`Finder` learns from the stored boxes where faces are and what they look like. `Chooser` then learns from
the commands and the oracle's actions which face is meant and how to turn to it. See docs/training.md.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import cv2
import numpy as np
import torch
from policy_parts import MEANING, CommandEncoder, export, parse, parser
from torch import Tensor, nn
from torch.nn import functional as F

from ocelot.robot.policies.onnx_policy import encode_command
from ocelot.simulation.following.features import rig_of
from ocelot_data import Dataset
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

MOSAIC, TILE, CELL = 224, 56, 8
"""In pixels: a square of training crops, one crop, and a cell of the heat map."""
TILES = 64
MOST_FACES = 4
CANDIDATES = 6
TYPICAL_HEIGHT = 25
EAGERNESS = 1.5
"""Log-odds against standing still: to lose a person costs more than to glance at a vase."""
rng = np.random.default_rng(0)


class Layer(nn.Module):
    """Convolution, batch norm and ReLU. The filters are kept as a matrix, which is what Muon optimises."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.filters = nn.Parameter(0.03 * torch.randn(outputs, kernel * kernel * inputs))
        self.norm, self.kernel, self.stride = nn.BatchNorm2d(outputs), kernel, stride

    def forward(self, x: Tensor) -> Tensor:
        filters = self.filters.unflatten(1, (self.kernel, self.kernel, -1)).permute(0, 3, 1, 2)
        return self.norm(F.conv2d(x, filters, None, self.stride, (self.kernel - self.stride) // 2)).relu()


def cell_centres(rows: int, columns: int) -> Tensor:
    """(2, rows, columns): the x and y of each cell's centre, in pixels."""
    x, y = (torch.arange(cells) * CELL + (CELL - 1) / 2 for cells in (columns, rows))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))


def middle(frames: Tensor) -> Tensor:
    """The x and y of the centre of (B, height, width, 3) frames."""
    return (torch.tensor([frames.shape[2], frames.shape[1]]) - 1) / 2


class Finder(nn.Module):
    """For each cell: is a face here, how far off is its centre, how tall is it, which attributes has it?"""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(Layer(3, 32, 8, 4), Layer(32, 32), Layer(32, 64, 4, 2))
        self.blocks = nn.ModuleList(Layer(64, 64) for _ in range(3))
        self.head = nn.Conv2d(64, 4 + attributes, 1)
        self.register_buffer("prior", torch.tensor([-4.0] + [0.0] * (3 + attributes))[:, None, None])

    def forward(self, frames: Tensor) -> Tensor:
        # On a log scale, a face has the same contrast in a dim room as in a bright one.
        x = self.stem((frames.permute(0, 3, 1, 2).float() + 16).log() - 4.5)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x).float() + self.prior

    def candidates(self, frames: Tensor) -> Tensor:
        """(B, CANDIDATES, features): the heat map's peaks, each a soft-argmax over its 3x3 cells."""
        # The crops showed black beyond a frame's edge, so a face that is cut off there looks familiar.
        maps = self(F.pad(frames.float(), (0, 0) + (2 * CELL,) * 4))[..., 2:-2, 2:-2]
        logit, heat = maps[:, :1], maps[:, :1].sigmoid() + 1e-6
        position = (cell_centres(*maps.shape[2:]) + CELL * maps[:, 1:3]) / middle(frames)[:, None, None] - 1
        mass = F.avg_pool2d(heat, 3, 1, 1)
        pooled = F.avg_pool2d(heat * torch.cat([position, maps[:, 3:]], 1), 3, 1, 1) / mass
        logit = torch.where(logit == F.max_pool2d(logit, 3, 1, 1), logit, -20).flatten(1)
        best, cells = logit.topk(CANDIDATES)
        features = pooled.flatten(2).mT.take_along_dim(cells[..., None], 1)
        return torch.cat([best[..., None], features], 2)


class Chooser(nn.Module):
    """The command sets what counts in a face's favour, and the gain and top speed of the turn."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.command = CommandEncoder()
        self.taste = nn.Linear(MEANING, 4 + attributes)
        self.manner = nn.Linear(MEANING, 4)
        self.realness = nn.Linear(1, 1)
        self.realness.weight.data.fill_(1)

    def forward(self, candidates: Tensor, command: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log-odds of each candidate and, last, of nobody; the action for each; the cues' weights."""
        meaning = self.command(command)
        logit, position, height, attributes = candidates.tensor_split([1, 3, 4], 2)
        real = self.realness(logit).sigmoid().clamp(1e-6, 1 - 1e-4)
        # The finder's confidence is squashed, or the clearest face would outvote the one that is meant.
        off_centre, has = position.norm(dim=2, keepdim=True), (attributes / 5).tanh()
        cues = torch.cat([4 * real, off_centre, 16 * position[..., :1], 8 * height, 3 * has], 2)
        taste = self.taste(meaning)
        merit = cues @ taste[..., None]
        # A candidate is the target if it is a face and no other face beats it.
        beaten = real.mT * (merit.mT - merit).sigmoid() * (1 - torch.eye(CANDIDATES))
        odds = torch.cat([real[..., 0].log() + (1 - beaten).log().sum(2), (1 - real).log().sum(1)], 1)

        gain, cap = self.manner(meaning)[:, None].chunk(2, 2)
        actions = cap.exp() * (gain * position / cap.exp()).tanh()
        return odds, F.pad(actions, (0, 0, 0, 1)), taste


class Policy(nn.Module):
    def __init__(self, finder: Finder, chooser: Chooser) -> None:
        super().__init__()
        self.finder, self.chooser = finder, chooser

    def forward(self, frame: Tensor, command: Tensor) -> Tensor:
        odds, actions, _ = self.chooser(self.finder.candidates(frame), command)
        return actions[0, (odds - F.pad(torch.tensor([EAGERNESS]), (CANDIDATES, 0))).argmax(1)]


def cast(episode: Signals) -> list[dict[str, bool]]:
    return [face["attributes"] for face in episode.metadata["scenario"]["layout"]["faces"]]


def face_labels(episode: Signals, attributes: list[str]) -> np.ndarray:
    """(N, F, features): x, y, height, and each attribute as 1, 0 or NaN for unknown."""
    labels = np.empty((*episode.face_px.shape[:2], 3 + len(attributes)), np.float32)
    labels[..., :2], labels[..., 2] = episode.face_px, episode.face_box[..., 3] - episode.face_box[..., 1]
    for number, known in enumerate(cast(episode)):
        labels[:, number, 3:] = [known.get(name, np.nan) for name in attributes]
    return labels


def distractor_px(episode: Signals) -> np.ndarray:
    """(N, D, 2): where the props are that a careless model takes for faces."""
    points = [item["position"] for item in episode.metadata["scenario"]["layout"]["distractors"]]
    rig = rig_of(episode)
    return rig.project(np.reshape(points, (-1, 3)), episode.joint_pos, rig.frame_camera)


def recolour(picture: np.ndarray) -> np.ndarray:
    """Another camera in another light: focus, saturation, colour balance, exposure and contrast."""
    sharpness, saturation, exposure, lift = rng.uniform((-1, 0.3, -0.5, -12), (1, 1.5, 0.6, 12))
    picture = cv2.addWeighted(picture, 1 + sharpness, cv2.GaussianBlur(picture, (3, 3), 0), -sharpness, 0)
    mix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.05, (3, 3))
    picture = cv2.transform(picture, np.column_stack([mix * np.exp(exposure), [lift] * 3]))
    curve = 128 * (np.arange(256) / 128) ** rng.uniform(0.7, 1.6)
    return cv2.LUT(picture, curve.clip(0, 255).astype(np.uint8))


def crops(
    data: Dataset, labels: Mapping[str, tuple[np.ndarray, ...]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Without end: warped crops about the faces and props of a random frame, and from anywhere in it."""
    while True:
        sample = data[rng.integers(len(data))]
        faces, props = (part[sample["step"]] for part in labels[sample["episode"]])
        size = np.array(sample["frame"].shape[1::-1])
        centres = np.concatenate([faces[:, :2], faces[:, :2], props, rng.uniform(0, size, (1, 2))])
        for centre in centres[((centres >= 0) & (centres <= size - 1)).all(axis=1)]:
            zoom, stretch, roll, shear, *shift = rng.normal(0, (0.15, 0.1, 0.08, 0.08, 10, 10))
            warp = np.exp(zoom) * np.array([[np.exp(stretch), shear], [roll, 1]])
            warp[0] *= 1 if rng.random() < 0.5 else -1
            offset = np.add(shift, TILE / 2) - warp @ centre
            picture = cv2.warpAffine(sample["frame"], np.column_stack([warp, offset]), (TILE, TILE))
            # A patch of the frame's corner hides some part, so that no one feature has to be there.
            top, left, height, width = rng.integers((0, 0, 1, 1), (TILE, TILE, 16, 32))
            hidden = picture[top : top + height, left : left + width]
            hidden[:] = sample["frame"][: hidden.shape[0], : hidden.shape[1]]
            moved = np.full((MOST_FACES, faces.shape[1]), 1000, np.float32)  # spare rows are far away
            moved[: len(faces)] = faces
            moved[:, :2] = moved[:, :2] @ warp.T + offset
            moved[:, 2] *= warp[1, 1]
            yield recolour(picture), moved


def finder_loss(finder: Finder, tiles: Tensor, faces: Tensor) -> Tensor:
    # Laid side by side as whole frames, so that the network meets no more edges than it will in use.
    side, cells = MOSAIC // TILE, TILE // CELL
    maps = finder(tiles.view(-1, side, side, TILE, TILE, 3).transpose(2, 3).reshape(-1, MOSAIC, MOSAIC, 3))
    maps = maps.unflatten(3, (side, cells)).unflatten(2, (side, cells)).permute(0, 2, 4, 3, 5, 1)
    maps = maps.reshape(len(tiles), cells**2, -1)

    centres = cell_centres(cells, cells).flatten(1).T
    distance, nearest = (faces[:, None, :, :2] - centres[:, None]).norm(dim=3).min(2)
    face = faces.take_along_dim(nearest[..., None], 1)
    geometry = torch.cat([(face[..., :2] - centres) / CELL, (face[..., 2:3] / TYPICAL_HEIGHT).log()], 2)
    known, has = face[..., 3:].isfinite(), (face[..., 3:] == 1).float()
    at_faces = (F.smooth_l1_loss(maps[..., 1:4], geometry, reduction="none", beta=0.05)).sum(2)
    at_faces += (known * F.binary_cross_entropy_with_logits(maps[..., 4:], has, reduction="none")).sum(2)
    # The nearest cell is always within 6 pixels. A little further out, either answer will do.
    on, off = distance < 6, distance > 10
    everywhere = F.binary_cross_entropy_with_logits(maps[..., 0], on.float(), reduction="none")
    return ((on | off) * everywhere + 0.5 * ~off * at_faces).sum() / len(tiles)


def optimise(model: nn.Module, steps: int, loss_of_a_batch: Callable[[], Tensor]) -> None:
    filters = [weights for name, weights in model.named_parameters() if name.endswith("filters")]
    others = [weights for name, weights in model.named_parameters() if not name.endswith("filters")]
    optimisers = [torch.optim.AdamW(others, fused=True)]
    if filters:
        optimisers.append(torch.optim.Muon(filters, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))
    losses = []
    for step in range(1, steps + 1):
        model.zero_grad()
        loss = loss_of_a_batch()
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 8e-3 * min(step / 50, 1 - (step - 1) / steps)
            optimiser.step()
        losses.append(loss.item())
        if step % 500 == 0 or step == steps:
            print(f"{type(model).__name__} {step}/{steps}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    model.eval()


def train_finder(finder: Finder, stream: Iterator[tuple[np.ndarray, ...]], steps: int, bf16: bool) -> None:
    def loss() -> Tensor:
        tiles, faces = (torch.from_numpy(np.stack(part)) for part in zip(*islice(stream, TILES), strict=True))
        with torch.autocast("cpu", enabled=bf16):
            return finder_loss(finder, tiles, faces)

    optimise(finder, steps, loss)


@torch.no_grad()
def sightings(data: Dataset, finder: Finder, bf16: bool) -> tuple[Tensor, ...]:
    """For a few random frames: the candidates, the command, which candidate is the target, and the action."""
    batch = torch.utils.data.default_collate([data[n] for n in rng.integers(len(data), size=8)])
    frames = torch.from_numpy(np.stack([recolour(frame) for frame in batch["frame"].numpy()]))
    with torch.autocast("cpu", enabled=bf16):
        candidates = finder.candidates(frames)
    pixels = (candidates[..., 1:3] + 1) * middle(frames)
    hits = ((pixels - batch["target_px"][:, None]).norm(dim=2) < CELL) & batch["has_target"][:, None]
    target = F.pad(hits, (0, 1), value=True).byte().argmax(1)
    commands = torch.from_numpy(np.stack([encode_command(cmd) for cmd in batch["cmd"]]))
    return candidates, commands, target, batch["action"]


def train_chooser(chooser: Chooser, seen: list[Tensor], steps: int) -> None:
    def loss() -> Tensor:
        rows = torch.randint(len(seen[0]), (128,))
        candidates, commands, target, action = (part[rows] for part in seen)
        odds, actions, taste = chooser(candidates, commands)
        imitation = F.cross_entropy(odds, target) + F.l1_loss(actions[range(len(rows)), target], action)
        return imitation + 0.02 * taste.abs().mean()  # a cue that the command does not need goes to zero

    optimise(chooser, steps, loss)


def main() -> None:
    global rng
    flags = parser("Train a small policy on a dataset's train split.", steps=4000)
    flags.add_argument("--bf16", action="store_true", help="faster on a CPU that has bfloat16 instructions")
    args, data = parse(flags)
    try:
        stored = [data.signals(number) for number in range(len(data.names))]
    except InputError as error:
        flags.error(str(error))
    episodes = dict(zip(data.names, stored, strict=True))
    if "face_box" not in data.features.arrays:
        flags.error(f"{args.dataset} needs face boxes in every episode; run `ocelot collect`")
    attributes = sorted({name for episode in episodes.values() for known in cast(episode) for name in known})
    labels = {name: (face_labels(e, attributes), distractor_px(e)) for name, e in episodes.items()}

    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    finder, chooser = Finder(len(attributes)), Chooser(len(attributes))
    train_finder(finder, crops(data, labels), args.steps, args.bf16)
    batches = [sightings(data, finder, args.bf16) for _ in range(args.steps // 2 + 1)]
    train_chooser(chooser, [torch.cat(part) for part in zip(*batches, strict=True)], len(batches))
    frame, command = (torch.from_numpy(each[None]) for each in (data[0]["frame"], encode_command("")))
    export(Policy(finder, chooser), {"frame": frame, "command": command}, "action", args.output)
    print(f"Wrote {args.output}. Score it with: ocelot evaluate --policy {args.output}")


if __name__ == "__main__":
    main()
