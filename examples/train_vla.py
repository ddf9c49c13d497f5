"""Train a vision-language-action policy on frozen DINOv2 features, and export it as ONNX.

    python examples/train_vla.py DATASET vla.onnx
    ocelot evaluate --policy vla.onnx --footage LIBRARY

It learns from frames, commands, joint angles and actions: no box or target is read. See docs/training.md.
"""

import hashlib
import logging
import math
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from policy_parts import MEANING, CommandEncoder, Search, choice_odds, example_inputs, export, parse, parser
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional as F

from ocelot.robot.commands import encode_command
from ocelot_data import Dataset
from ocelot_data.episode.signals import Signals
from ocelot_data.parallel import cores

PATCH, WIDTH = 14, 384
"""For DINOv2-small: a patch's side in pixels, and the token dimension."""
LAYERS = 10
"""How many of its 12 layers are used. The last two add time and do not improve face detection."""
CUES = 8
"""Size of a face's learned descriptor, which comes to encode its size, hat, glasses and beard."""
CANDIDATES = 6
BANDS = 3
"""Patch rows that describe a candidate: its own, one above (for a hat) and one below (for a beard)."""
BATCH = 48
TOKEN_NOISE = 1.0
"""In standard deviations. With weight decay, it limits the probe to features that transfer to real faces."""
HARD = 8
"""Extra sampling weight of a frame on which the model currently chooses wrongly."""
SPARSITY = 1e-4
"""Sparsity penalty on the 4-gram embeddings. It keeps the informative ones, which new wordings share."""
FUSSY, FUSSY_DOUBT = -0.7, 0.15
"""Thresholds for following a face only when confident.

During a search, or if the command's log-odds of matching nobody exceed `FUSSY`, a face is followed only if
P(nobody) is below `FUSSY_DOUBT`. A false positive turns the camera away, while a missed frame costs little.
"""
RECALL, MOST_DOUBT = 0.99, 0.7
"""Under other commands, the threshold on P(nobody) is set to follow `RECALL` of the training targets.

It never exceeds `MOST_DOUBT`, so that data with hard targets cannot make the camera wander in an empty room.
"""
SETTLED_RAD_S = 0.02
"""Slower actions are set to zero, so that the servos rest once the face is centred."""

Choice = tuple[Tensor, Tensor]
"""The log-probability of each option and, last, of nobody; the action for each option."""


def patch_grid(frame_shape: tuple[int, ...]) -> tuple[int, int]:
    return round(frame_shape[0] / PATCH), round(frame_shape[1] / PATCH)


class Backbone(nn.Module):
    """Frames (B, H, W, 3) to patch tokens (B, patches, WIDTH)."""

    def __init__(self, model: str, frame_shape: tuple[int, ...]) -> None:
        from transformers import AutoModel

        super().__init__()
        self.grid = rows, columns = patch_grid(frame_shape)
        self.dino = AutoModel.from_pretrained(model, attn_implementation="eager").requires_grad_(False)
        tokens = torch.zeros(1, 1 + rows * columns, WIDTH)
        places = self.dino.embeddings.interpolate_pos_encoding(tokens, rows * PATCH, columns * PATCH)
        self.register_buffer("places", places)
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406])[:, None, None])
        self.register_buffer("std", 255 * torch.tensor([0.229, 0.224, 0.225])[:, None, None])

    def forward(self, frames: Tensor) -> Tensor:
        pixels = (frames.permute(0, 3, 1, 2).float() - self.mean) / self.std
        pixels = F.interpolate(pixels, [side * PATCH for side in self.grid], mode="bilinear")
        patches = self.dino.embeddings.patch_embeddings(pixels)
        x = torch.cat([self.dino.embeddings.cls_token.expand(len(frames), -1, -1), patches], 1) + self.places
        for layer in self.dino.encoder.layer[:LAYERS]:
            x = layer(x)
        return self.dino.layernorm(x)[:, 1:]


class Head(nn.Module):
    """Detects a few candidate faces, chooses one according to the command, and turns towards it."""

    def __init__(self, grid: tuple[int, ...], tokens: Tensor) -> None:
        super().__init__()
        self.grid = grid
        self.register_buffer("mean", tokens.float().mean((0, 1)))
        self.register_buffer("std", tokens.float().std((0, 1)))
        y, x = ((torch.arange(side) + 0.5) * 2 / side - 1 for side in grid)
        self.register_buffer("places", torch.cartesian_prod(y, x).flip(1))
        self.probe = nn.Linear(WIDTH, 3, bias=False)
        self.probe.weight.data *= 0.1
        cells = torch.cartesian_prod(*map(torch.arange, grid))
        self.register_buffer("neighbours", ((cells[:, None] - cells).abs().amax(2) <= 1).float())
        # Linear, because a hidden layer does not improve the attributes and makes one run in six fail.
        self.looks = nn.Sequential(nn.Dropout(0.3), nn.Linear(BANDS * WIDTH, CUES))
        self.demands = nn.Linear(MEANING, 1 + CUES)
        self.fussy = nn.Linear(MEANING, 1)
        self.search = Search()
        self.threshold = nn.Parameter(torch.ones(1))
        self.command = CommandEncoder()
        self.taste = nn.Linear(MEANING, 3 + CUES)
        self.manner = nn.Linear(MEANING, 4)
        self.spread = nn.Parameter(torch.tensor(-1.0))
        self.register_buffer("log_doubt", torch.tensor(math.log(0.5)))

    def choices(self, tokens: Tensor, meaning: Tensor) -> tuple[Choice, Choice]:
        """Return two choices: among all patches, whichever face is meant, and among the candidates."""
        weights = self.probe.weight / self.std
        maps = F.linear(tokens, weights, -weights @ self.mean)
        if self.training:
            # Equivalent to adding noise to every token, but much cheaper.
            maps = maps + TOKEN_NOISE * torch.randn_like(maps) * self.probe.weight.norm(dim=1)
        logit, position = maps[..., 0] - 4.0 * self.threshold, self.places + 0.05 * maps[..., 1:]
        odds, fussy = F.pad(logit, (0, 1)).log_softmax(1), self.may_mean_nobody(meaning)
        nobody = torch.logaddexp(odds[:, -1:], odds[:, :-1].logsumexp(1, True) + F.logsigmoid(fussy))
        anywhere = torch.cat([odds[:, :-1] + F.logsigmoid(-fussy), nobody], 1), self.turn(position, meaning)

        # Each heat map peak is a candidate. A soft-argmax around it gives its position and descriptor.
        highest = F.max_pool2d(logit.unflatten(1, (1, *self.grid)), 3, 1, 1).flatten(1)
        best, cells = torch.where(logit == highest, logit, -20).topk(CANDIDATES)
        shares = F.normalize(self.neighbours[cells] * (logit.sigmoid()[:, None] + 1e-6), 1, 2)
        position, looks = shares @ position, self.describe(shares.detach(), tokens)
        real = best.sigmoid()[..., None]
        cues = torch.cat([4 * real, 2 * position.norm(dim=2, keepdim=True), 16 * position[..., :1], looks], 2)
        merit = cues @ self.taste(meaning)[..., None]
        described = (F.pad(looks, (0, 1), value=3) @ self.demands(meaning)[..., None] + 3).sigmoid()
        odds = choice_odds(real * described, merit)
        return anywhere, (odds.log_softmax(1), self.turn(position, meaning))

    def may_mean_nobody(self, meaning: Tensor) -> Tensor:
        """The log-odds that the command means nobody although a face is in view."""
        return 3 * self.fussy(meaning) - 3

    def describe(self, shares: Tensor, tokens: Tensor) -> Tensor:
        """(B, CANDIDATES, CUES), from each candidate's weights on the patches."""
        rows, columns = self.grid
        padded = F.pad(shares, (BANDS // 2 * columns,) * 2)
        bands = torch.stack(
            [padded[..., n * columns : (n + rows) * columns] for n in range(BANDS)], 2
        ).flatten(1, 2)
        pooled = (bands @ tokens - bands.sum(2, True) * self.mean) / self.std
        return self.looks(pooled.reshape(len(tokens), CANDIDATES, -1))

    def turn(self, position: Tensor, meaning: Tensor) -> Tensor:
        """The action that turns to each position. The command sets its gain and its top speed."""
        gain, cap = (0.3 * self.manner(meaning) + 0.6).exp()[:, None].chunk(2, 2)
        return (gain * position * position.new_tensor([-1, 1])).maximum(-cap).minimum(cap)

    def misfit(self, actions: Tensor, action: Tensor) -> Tensor:
        """Student's t loss.

        It is robust to a moving face's feed-forward term, which one frame cannot show.
        """
        squared = ((actions - action[:, None]) / self.spread.exp()).square().sum(2)
        return 2.5 * squared.log1p() + 2 * self.spread

    def loss(self, tokens: Tensor, command: Tensor, state: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """The action's negative log-likelihood, and the chance that each frame's choice was wrong."""
        meaning, still, total = self.command(command), (action == 0).all(1), torch.zeros_like(action[:, 0])
        searching, way = self.search(state, meaning)
        for odds, actions in self.choices(tokens, meaning):
            misfit = self.misfit(torch.cat([actions, way[:, None]], 1), action)
            moving = (odds + F.pad(F.logsigmoid(searching), (actions.shape[1], 0)) - misfit).logsumexp(1)
            total = total - torch.where(still, odds[:, -1] + F.logsigmoid(-searching[:, 0]), moving)
        best = (F.pad(F.logsigmoid(searching), (CANDIDATES, 0)) - misfit).argmax(1)
        right = odds.detach().gather(1, torch.where(still, CANDIDATES, best)[:, None])
        return total.mean(), 1 - right[:, 0].exp()

    def forward(self, tokens: Tensor, command: Tensor, state: Tensor) -> Tensor:
        meaning = self.command(command)
        (_, (odds, actions)), (searching, way) = self.choices(tokens, meaning), self.search(state, meaning)
        best = actions.take_along_dim(odds[:, :-1].argmax(1)[:, None, None], 1)[:, 0]
        best = best * (best.abs().amax(1, keepdim=True) > SETTLED_RAD_S)
        doubt = torch.where(self.wary(meaning, searching), math.log(FUSSY_DOUBT), self.log_doubt)
        return torch.where(odds[:, -1:] < doubt, best, way * (searching > 0))

    def wary(self, meaning: Tensor, searching: Tensor) -> Tensor:
        return (self.may_mean_nobody(meaning) > FUSSY) | (searching > 0)

    @torch.no_grad()
    def calibrate(self, tokens: Tensor, commands: Tensor, states: Tensor, actions: Tensor) -> None:
        """Set the threshold from `RECALL`.

        The probe's offset differs from seed to seed. Drawn faces pass a fixed threshold in any case, but
        real ones score lower, and some seeds would miss them.
        """
        meaning = self.command(commands)
        following = actions.any(1) & ~self.wary(meaning, self.search(states, meaning)[0])[:, 0]
        if following.any():
            batches = following.nonzero()[:, 0].split(BATCH)
            nobody = [self.choices(tokens[rows].float(), meaning[rows])[1][0][:, -1] for rows in batches]
            self.log_doubt = torch.cat(nobody).quantile(RECALL).clamp(max=math.log(MOST_DOUBT))


def train(head: Head, tokens: Tensor, commands: Tensor, states: Tensor, actions: Tensor, steps: int) -> None:
    device = head.threshold.device
    others = [weights for name, weights in head.named_parameters() if not name.startswith(("probe", "looks"))]
    groups = [(head.probe.parameters(), 1.0), (head.looks.parameters(), 0.1), (others, 0.02)]
    optimiser = torch.optim.AdamW([{"params": group, "weight_decay": decay} for group, decay in groups])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [3e-3, 3e-3, 1e-2], steps + 1, pct_start=0.1)
    # The action is exactly zero only without a target. Oversample those frames as negative examples.
    usual, doubt = 1 + 3 * (actions == 0).all(1), torch.ones(len(actions))
    batch = torch.empty(BATCH, *tokens.shape[1:], device=device)
    for _ in track(range(steps), "Training"):
        rows = torch.multinomial(usual + HARD * doubt, BATCH, replacement=True)
        for place, row in enumerate(rows.tolist()):
            batch[place] = tokens[row]
        loss, wrong = head.loss(batch, *(part[rows].to(device) for part in (commands, states, actions)))
        doubt[rows] = wrong.cpu()
        optimiser.zero_grad()
        (loss + SPARSITY * head.command.grams.weight.norm(dim=1).sum()).backward()
        optimiser.step()
        schedule.step()
    head.eval()


def asks_for_a_search(head: Head, episode: Signals) -> bool:
    meaning = head.command(torch.from_numpy(encode_command(episode.cmd)[None]))
    return bool(head.search(torch.zeros(1, 2), meaning)[0] > 0)


def write_backbone(backbone: Backbone, frame: np.ndarray, path: Path) -> None:
    """Export the backbone with 8-bit weights, which run 1.5 times as fast on a CPU."""
    draft = path.with_suffix(".draft")
    export(backbone, {"frame": torch.from_numpy(frame[None])}, "tokens", draft)
    model = onnx.load(draft, "protobuf")
    del model.graph.value_info[:]  # The quantiser infers shapes afresh.
    quantize_dynamic(model, draft, ["MatMul"], per_channel=True, reduce_range=True)
    draft.rename(path)


def write_tokens(data: Dataset, rows: list[int], encoder: Backbone | Path, path: Path) -> None:
    """Cache each frame's tokens, as the backbone is frozen. Uses ONNX on a CPU and PyTorch on a GPU."""
    if isinstance(encoder, Path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(encoder, options, ["CPUExecutionProvider"])

    def encode(row: int) -> np.ndarray:
        frame = data[row]["frame"][None]
        if isinstance(encoder, Path):
            return session.run(None, {"frame": frame})[0]
        return encoder(torch.from_numpy(frame).cuda()).cpu().numpy()

    draft = path.with_suffix(".draft")
    with draft.open("wb") as file, ThreadPoolExecutor(cores()) as pool:
        for tokens in track(pool.map(encode, rows), "Encoding frames", len(rows)):
            tokens.astype(np.float16).tofile(file)
    draft.rename(path)


def write_policy(backbone: Path, head: Head, tokens: Tensor, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export(head, {"patches": tokens} | example_inputs(), "action", Path(folder, "head.onnx"))
        first, second = onnx.load(backbone), onnx.load(Path(folder, "head.onnx"))
    onnx.compose.add_prefix(first, "dino/", rename_inputs=False, inplace=True)
    onnx.save(onnx.compose.merge_models(first, second, [("dino/tokens", "patches")]), path)


def main() -> None:
    flags = parser("Train a head on frozen DINOv2 features, from a dataset's train split.", steps=3000)
    flags.add_argument("--frames", type=int, default=12000, help="to learn from; each takes 197 KB of disk")
    flags.add_argument(
        "--model", default="facebook/dinov2-small", help="its name on Hugging Face, or a folder"
    )
    flags.add_argument("--cache", type=Path, help="a folder that keeps the features for further runs")
    args, data = parse(flags)
    if args.frames < 1:
        flags.error("--frames must be 1 or more")
    logging.disable(logging.WARNING)

    # Sample episodes evenly, whatever their lengths, to include as many scenes as possible.
    count, pick = min(args.frames, len(data)), np.random.default_rng(0)
    places = (np.arange(count) + pick.random(count)) * len(data.names) / count
    rows = (
        np.interp(places, np.arange(len(data.names) + 1), np.cumsum([0, *data.lengths])).astype(int).tolist()
    )
    frame, device = data[0]["frame"], "cuda" if torch.cuda.is_available() else "cpu"
    digest = hashlib.sha256(f"{args.model} {LAYERS} {frame.shape}".encode())
    backbone_name, lessons = f"{digest.hexdigest()[:16]}.onnx", []
    for sample in map(data.__getitem__, rows):
        digest.update(sample["frame"].tobytes())
        lessons.append((encode_command(sample["cmd"]), sample["state"], sample["action"]))
    commands, states, actions = (torch.from_numpy(np.stack(part)) for part in zip(*lessons, strict=True))

    # Put the cache beside the output, because the system's temporary folder is often in RAM.
    with tempfile.TemporaryDirectory(prefix=".features-", dir=args.output.parent) as scratch:
        cache = args.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        backbone, features = cache / backbone_name, cache / f"{digest.hexdigest()[:16]}.tokens"
        try:
            dino = Backbone(args.model, frame.shape) if device == "cuda" or not backbone.exists() else None
        except OSError as error:
            flags.error(f"cannot load {args.model} ({str(error).splitlines()[0]}); name a copy with --model")
        if dino and not backbone.exists():
            write_backbone(dino, frame, backbone)
        if not features.exists():
            write_tokens(data, rows, dino.cuda() if dino and device == "cuda" else backbone, features)

        torch.manual_seed(args.seed)
        tokens = torch.from_numpy(np.memmap(features, np.float16, "c").reshape(count, -1, WIDTH))
        head = Head(patch_grid(frame.shape), tokens[:: 1 + count // 200]).to(device)
        train(head, tokens, commands, states, actions, args.steps)
        head.cpu().calibrate(tokens, commands, states, actions)
        episodes = map(data.signals, range(len(data.names)))
        head.search.refine([each for each in episodes if asks_for_a_search(head, each)], args.steps)
        write_policy(backbone, head, tokens[:1].float(), args.output)
    print(f"Wrote {args.output}. Score it with: ocelot evaluate --policy {args.output}")


if __name__ == "__main__":
    main()
