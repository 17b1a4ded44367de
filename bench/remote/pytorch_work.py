"""PyTorch's part of libraries.py, as an ordinary program. For each line of its input, `train` or `infer`, it
times that step through the reading of its result."""

import ctypes
import math
import sys
import time
from collections.abc import Callable

import torch
import torchvision


def training() -> Callable[[], float]:
    layer = torch.nn.TransformerEncoderLayer(d_model=512, nhead=8, dim_feedforward=2048, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    inputs, wanted = torch.randn(2, 32, 128, 512, device="cuda")

    def step() -> float:
        optimiser.zero_grad()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = torch.nn.functional.mse_loss(model(inputs), wanted)
        loss.backward()
        optimiser.step()
        return float(loss.item())

    return step


def inference() -> Callable[[], float]:
    model = torchvision.models.resnet18().cuda().eval()
    image = torch.randn(1, 3, 224, 224, device="cuda")

    def step() -> float:
        with torch.inference_mode():
            return float(model(image).cpu().max())

    return step


def main() -> None:
    round_trips = getattr(ctypes.CDLL(None), "yoke_remote_round_trips", lambda: 0)
    steps = {"train": (training(), 20), "infer": (inference(), 100)}
    for step, _ in steps.values():
        for _ in range(10):
            step()
    print("ready", flush=True)
    for line in sys.stdin:
        step, repeats = steps[line.strip()]
        step()
        trips, start = round_trips(), time.perf_counter()
        if not all(math.isfinite(step()) for _ in range(repeats)):
            sys.exit("a result is not finite")
        seconds = time.perf_counter() - start
        print(f"seconds {seconds / repeats} trips {(round_trips() - trips) / repeats}", flush=True)


if __name__ == "__main__":
    main()
