"""Train a small language-conditioned policy on an Ocelot dataset, and export it as ONNX.

    python examples/train_policy.py DATASET policy.onnx
    ocelot evaluate --policy policy.onnx

`Finder` learns from the stored boxes where faces are and what they look like. `Chooser` then learns from
the commands and the oracle's actions which face is meant and how to turn to it. See docs/training.md.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import cv2
import numpy as np
import torch
from augmentation import TILE, Labels, crops, recolour
from policy_parts import MEANING, CommandEncoder, Search, choice_odds, example_inputs, export, parse, parser
from torch import Tensor, nn
from torch.nn import functional as F

from ocelot.robot.commands import encode_command
from ocelot.simulation.following.features import rig_of
from ocelot_data import Dataset
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

MOSAIC, CELL = 224, 8
"""In pixels: the side of a mosaic of training crops, and of a heat map cell."""
TILES, HARD_TILES, SEARCHED = 64, 16, 2
"""Per training step: crops, hard negatives among them, and frames mined for new hard negatives."""
CANDIDATES = 6
TYPICAL_HEIGHT = 25
SOMEBODY, COMPANY = -0.25, 2.0
"""In log-odds: the detection threshold for moving the camera, and the boost then given to all candidates."""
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
    """Face detector. For each cell it predicts a face logit, the centre offset, the height and attributes."""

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

    def candidates(self, frames: Tensor, mirror: bool = True) -> Tensor:
        """(B, CANDIDATES, features): the heat map's peaks, each a soft-argmax over its 3x3 cells."""
        # Training crops are black beyond the frame's edge. Pad likewise, so that cut-off faces are found.
        rim = 2 * CELL
        padded = F.pad(frames.float(), (0, 0, rim, rim + -frames.shape[2] % CELL, rim, rim))
        maps = self(padded)
        if mirror:  # False detections seldom survive mirroring, so average both views.
            signs = torch.tensor([1.0, -1.0] + [1.0] * (maps.shape[1] - 2))[:, None, None]
            maps = (maps + signs * self(padded.flip(2)).flip(3)) / 2
        maps = maps[..., 2:-2, 2:-2]
        logit, heat = maps[:, :1], maps[:, :1].sigmoid() + 1e-6
        position = (cell_centres(*maps.shape[2:]) + CELL * maps[:, 1:3]) / middle(frames)[:, None, None] - 1
        mass = F.avg_pool2d(heat, 3, 1, 1)
        pooled = F.avg_pool2d(heat * torch.cat([position, maps[:, 3:]], 1), 3, 1, 1) / mass
        logit = torch.where(logit == F.max_pool2d(logit, 3, 1, 1), logit, -20).flatten(1)
        best, cells = logit.topk(CANDIDATES)
        features = pooled.flatten(2).mT.take_along_dim(cells[..., None], 1)
        return torch.cat([best[..., None], features], 2)


class Chooser(nn.Module):
    """Chooses a face and an action. The command sets which faces qualify, how they rank, and the gain."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.command, self.search = CommandEncoder(), Search()
        self.taste = nn.Linear(MEANING, 4 + attributes)
        self.demands = nn.Linear(MEANING, 1 + attributes)
        self.manner = nn.Linear(MEANING, 4)
        self.realness = nn.Linear(1, 1)
        self.realness.weight.data.fill_(1)

    def forward(self, candidates: Tensor, meaning: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the options' log-probabilities, the candidates' actions and command fit, and cue weights."""
        logit, position, height, attributes = candidates.tensor_split([1, 3, 4], 2)
        real = self.realness(logit).sigmoid()
        # Bound the finder's confidence, or the clearest face would outrank the one the command describes.
        off_centre, has = position.norm(dim=2, keepdim=True), (attributes / 5).tanh()
        cues = torch.cat([4 * real, off_centre, 16 * position[..., :1], 8 * height, 3 * has], 2)
        taste = self.taste(meaning)
        described = F.pad(3 * has, (0, 1), value=3) @ self.demands(meaning)[..., None] + 3
        odds = choice_odds(real * described.sigmoid(), cues @ taste[..., None])

        gain, cap = self.manner(meaning)[:, None].chunk(2, 2)
        actions = cap.exp() * (gain * position / cap.exp()).tanh()
        return odds, actions, described[..., 0], taste


class Policy(nn.Module):
    def __init__(self, finder: Finder, chooser: Chooser) -> None:
        super().__init__()
        self.finder, self.chooser = finder, chooser

    def forward(self, frame: Tensor, command: Tensor, state: Tensor) -> Tensor:
        candidates, meaning = self.finder.candidates(frame), self.chooser.command(command)
        # A weak detection is far more likely to be real beside a confident one than in an empty room.
        boost = F.pad(torch.tensor([COMPANY]), (0, candidates.shape[2] - 1))
        odds, actions, described, _ = self.chooser(candidates + boost, meaning)
        best, (searching, way) = odds[:, :CANDIDATES].argmax(1), self.chooser.search(state, meaning)
        somebody = ((candidates[..., 0] > SOMEBODY) & (described > 0)).any(1, keepdim=True)
        return torch.where(somebody, actions[0, best], way * (searching > 0))


def cast(episode: Signals) -> list[dict[str, bool]]:
    return [face["attributes"] for face in episode.metadata["scenario"]["layout"]["faces"]]


def face_labels(episode: Signals, attributes: list[str]) -> np.ndarray:
    """(N, F, features): x, y, height, and each attribute as 1, 0 or NaN for unknown."""
    labels = np.empty((*episode.face_px.shape[:2], 3 + len(attributes)), np.float32)
    labels[..., :2], labels[..., 2] = episode.face_px, episode.face_box[..., 3] - episode.face_box[..., 1]
    if episode.metadata["label"] == "hidden":
        labels[~episode.target_visible, :, :2] = -1000  # far outside the picture
    for number, known in enumerate(cast(episode)):
        labels[:, number, 3:] = [known.get(name, np.nan) for name in attributes]
    return labels


def distractor_px(episode: Signals) -> np.ndarray:
    """(N, D, 2): pixel positions of the props that could be mistaken for faces."""
    points = [item["position"] for item in episode.metadata["scenario"]["layout"]["distractors"]]
    rig = rig_of(episode)
    return rig.project(np.reshape(points, (-1, 3)), episode.joint_pos, rig.frame_camera)


@torch.no_grad()
def false_faces(finder: Finder, data: Dataset, labels: Labels) -> Iterator[np.ndarray]:
    """Mine hard negatives: yield crops of the finder's false detections in a rotated, zoomed random frame."""
    sample = data[rng.integers(len(data))]
    faces, size = labels[sample["episode"]][0][sample["step"]], sample["frame"].shape[1::-1]
    turn, zoom = rng.choice([0, 0, 90, 180, 270]) + rng.normal(0, 10), rng.uniform(0.7, 1.5)
    warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turn, zoom)
    picture = recolour(rng, cv2.warpAffine(sample["frame"], warp, size))
    frames, places = torch.from_numpy(picture[None]), faces[:, :2] @ warp[:, :2].T + warp[:, 2]
    found = finder.eval().candidates(frames, mirror=False)[0]
    finder.train()
    for x, y in ((found[found[:, 0] > -2, 1:3] + 1) * middle(frames)).tolist():
        if (np.abs(places - (x, y)).max(axis=1) > 0.7 * TILE + 0.4 * zoom * faces[:, 2]).all():
            yield cv2.getRectSubPix(picture, (TILE + 16, TILE + 16), (x, y))


def finder_loss(finder: Finder, tiles: Tensor, faces: Tensor) -> Tensor:
    # Tile the crops into frame-sized mosaics, so that image borders are no more common than at inference.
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
    # The nearest cell is always within 6 pixels. Cells a little further out count as neither on nor off.
    on, off = distance < 6, distance > (0.3 * face[..., 2]).clamp(10, 30)
    everywhere = F.binary_cross_entropy_with_logits(maps[..., 0], on.float(), reduction="none")
    return ((on | off) * everywhere + 0.25 * ~off * at_faces).sum() / len(tiles)


@torch.no_grad()
def muon_step(weights: Tensor, momentum: Tensor, rate: float) -> None:
    """One Muon update in float32. PyTorch's Muon uses bfloat16, which is ten times slower on many CPUs."""
    assert weights.grad is not None
    update = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95)
    values, vectors = torch.linalg.eigh(update @ update.T)
    evened = (vectors * (values + 1e-5 * values[-1] + 1e-20).rsqrt()) @ vectors.T @ update
    weights.mul_(1 - 0.05 * rate).sub_(evened, alpha=0.2 * rate * max(weights.shape) ** 0.5)


def optimise(model: nn.Module, steps: int, loss_of_a_batch: Callable[[], Tensor]) -> None:
    filters = [weights for name, weights in model.named_parameters() if name.endswith("filters")]
    others = [weights for name, weights in model.named_parameters() if not name.endswith("filters")]
    adam, momenta = torch.optim.AdamW(others, fused=True), [torch.zeros_like(each) for each in filters]
    losses = []
    for step in range(1, steps + 1):
        model.zero_grad()
        loss = loss_of_a_batch()
        loss.backward()
        adam.param_groups[0]["lr"] = rate = 8e-3 * min(step / 50, 1 - (step - 1) / steps)
        adam.step()
        for weights, momentum in zip(filters, momenta, strict=True):
            muon_step(weights, momentum, rate)
        losses.append(loss.item())
        if step % 500 == 0 or step == steps:
            print(f"{type(model).__name__} {step}/{steps}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    model.eval()


def train_finder(finder: Finder, data: Dataset, labels: Labels, steps: int, bf16: bool) -> None:
    stream, mistakes = crops(rng, data, labels), deque[np.ndarray](maxlen=1500)

    def loss() -> Tensor:
        for _ in range(SEARCHED):
            mistakes.extend(false_faces(finder, data, labels))
        batch = list(islice(stream, TILES - min(HARD_TILES, len(mistakes) // 8)))
        while len(batch) < TILES:
            (top, left), mistake = rng.integers(17, size=2), mistakes[rng.integers(len(mistakes))]
            tile = mistake[top : top + TILE, left : left + TILE][:, :: rng.choice([1, -1])]
            batch.insert(rng.integers(len(batch)), (tile, np.full_like(batch[0][1], 1000)))
        tiles, faces = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        with torch.autocast("cpu", enabled=bf16):
            return finder_loss(finder, tiles, faces)

    optimise(finder, steps, loss)


@torch.no_grad()
def sightings(data: Dataset, finder: Finder, bf16: bool) -> tuple[Tensor, ...]:
    """A batch for the chooser: candidates, command, state, correct option, target visibility and action."""
    batch = torch.utils.data.default_collate([data[n] for n in rng.integers(len(data), size=8)])
    frames = torch.from_numpy(np.stack([recolour(rng, frame) for frame in batch["frame"].numpy()]))
    with torch.autocast("cpu", enabled=bf16):
        candidates = finder.candidates(frames, mirror=False)
    pixels = (candidates[..., 1:3] + 1) * middle(frames)
    hits = ((pixels - batch["target_px"][:, None]).norm(dim=2) < CELL) & batch["target_visible"][:, None]
    target = F.pad(hits, (0, 1), value=True).byte().argmax(1)
    commands = torch.from_numpy(np.stack([encode_command(cmd) for cmd in batch["cmd"]]))
    return candidates, commands, batch["state"], target, batch["target_visible"], batch["action"]


def train_chooser(chooser: Chooser, seen: list[Tensor], steps: int) -> None:
    def loss() -> Tensor:
        rows = torch.randint(len(seen[0]), (128,))
        candidates, commands, state, target, visible, action = (part[rows] for part in seen)
        meaning = chooser.command(commands)
        (odds, actions, _, taste), (searching, way) = (
            chooser(candidates, meaning),
            chooser.search(state, meaning),
        )
        searches, found = ~visible & action.any(1), target < CANDIDATES
        chosen = torch.cat([actions, way[:, None]], 1)[range(len(rows)), target]
        misfit = (found | searches) * (chosen - action).abs().mean(1)
        asked = ~visible * F.binary_cross_entropy_with_logits(
            searching[:, 0], searches.float(), reduction="none"
        )
        # Skip frames where the finder missed a visible target: they would wrongly teach "no target".
        choice = (found | ~visible) * F.cross_entropy(odds, target, reduction="none")
        imitation = (choice + misfit + asked).mean()
        return imitation + 0.02 * taste.abs().mean()  # L1: drives unused cue weights to zero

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
    train_finder(finder, data, labels, args.steps, args.bf16)
    batches = [sightings(data, finder, args.bf16) for _ in range(args.steps // 2 + 1)]
    train_chooser(chooser, [torch.cat(part) for part in zip(*batches, strict=True)], len(batches))
    chooser.search.refine(
        [episode for episode in stored if episode.metadata["label"] == "search"], args.steps
    )
    inputs = {"frame": torch.from_numpy(data[0]["frame"][None])} | example_inputs()
    export(Policy(finder, chooser), inputs, "action", args.output)
    print(f"Wrote {args.output}. Score it with: ocelot evaluate --policy {args.output}")


if __name__ == "__main__":
    main()
