"""Run with PyTorch: prints how often an untrained head moves, before and after it sets its threshold."""

import json
import sys

if __name__ == "__main__":
    import torch
    from train_vla import WIDTH, Head

    torch.manual_seed(0)
    tokens, commands, states = torch.randn(400, 64, WIDTH), torch.zeros(400, 128), torch.zeros(400, 2)
    head = Head((8, 8), tokens).eval()
    head.threshold.data.fill_(float(sys.argv[1]))
    before = head(tokens, commands, states)
    head.calibrate(tokens, commands, states, torch.ones(400, 2))
    print(
        json.dumps([each.any(1).float().mean().item() for each in (before, head(tokens, commands, states))])
    )
