"""Usage: cases.py CASE... Each case checks its results, and prints the same on a GPU and through Yoke."""

import copy
import hashlib
import os
import sys
import traceback

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
import torch  # noqa: E402
from torch import nn  # noqa: E402
from torch.nn.attention import SDPBackend, sdpa_kernel  # noqa: E402


def show(name, *tensors):
    digest = hashlib.sha256()
    for each in tensors:
        digest.update(each.detach().resolve_conj().cpu().contiguous().flatten().view(torch.uint8).numpy())
    print(name, digest.hexdigest()[:16])


def agrees(name, function, *inputs, tolerance=1e-3):
    """With the CPU."""
    found = function(*(each.cuda() for each in inputs))
    torch.testing.assert_close(found.cpu(), function(*inputs), rtol=tolerance, atol=tolerance)
    show(name, found)


def train(model, optimiser, loss_of, steps):
    losses = []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = loss_of(model)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    print("losses", [each.hex() for each in losses])
    assert losses[-1] < losses[0], losses


def transformer():
    layer = nn.TransformerEncoderLayer(256, 4, 512, batch_first=True)
    inputs, wanted = torch.randn(2, 8, 64, 256, device="cuda", dtype=torch.bfloat16)
    for fused in (True, None):
        model = nn.TransformerEncoder(layer, 2).cuda().bfloat16()
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]):
            optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=fused)
            train(model, optimiser, lambda each: nn.functional.mse_loss(each(inputs), wanted), 8)


def attention():
    torch.use_deterministic_algorithms(False)
    given = torch.randn(3, 2, 4, 128, 64)

    def attend(inputs):
        inputs.requires_grad_()
        output = nn.functional.scaled_dot_product_attention(*inputs, is_causal=True, scale=0.2)
        return output, torch.autograd.grad(output.float().square().sum(), inputs)[0]

    wanted = attend(given.clone())
    for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION):
        with sdpa_kernel(backend):
            for _ in range(2):
                found = attend(given.cuda().bfloat16())
        for each, right in zip(found, wanted, strict=True):
            assert (each.cpu().float() - right).norm() < 0.03 * right.norm(), backend
        show(backend.name, found[0])


def resnet():
    import torchvision

    model = torchvision.models.resnet18(num_classes=10).cuda()
    # Adaptive pooling has no deterministic backward pass.
    model.avgpool = nn.AvgPool2d(2)
    images, labels = torch.randn(8, 3, 64, 64, device="cuda"), torch.arange(8, device="cuda")
    wanted = nn.functional.one_hot(labels, 10).float()
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)
    train(model, optimiser, lambda each: nn.functional.mse_loss(each(images), wanted), 4)
    on_cpu = copy.deepcopy(model.eval()).cpu()
    agrees("inference", lambda x: (model if x.is_cuda else on_cpu)(x), images.cpu(), tolerance=2e-2)


def recurrent():
    on_cpu = nn.LSTM(16, 32, 2)
    model = copy.deepcopy(on_cpu).cuda()
    agrees("lstm", lambda x: (model if x.is_cuda else on_cpu)(x)[0], torch.randn(10, 4, 16))
    inputs = torch.randn(10, 4, 16, device="cuda")
    train(model, torch.optim.Adam(model.parameters()), lambda each: each(inputs)[0].square().mean(), 3)
    labels, lengths = torch.randint(1, 8, (12,), dtype=torch.int32), ((20,) * 4, (3,) * 4)
    agrees("ctc", lambda x: nn.functional.ctc_loss(x.log_softmax(2), labels, *lengths), torch.randn(20, 4, 8))


def fft():
    agrees("fft", torch.fft.fft, torch.randn(8, 1000, dtype=torch.complex64))
    agrees("rfft2", torch.fft.rfft2, torch.randn(3, 64, 48, dtype=torch.float64))
    agrees("there and back", lambda x: torch.fft.irfftn(torch.fft.rfftn(x)), torch.randn(16, 16, 16))


def linear_algebra():
    linalg = torch.linalg
    for shape in ((48, 48), (5, 12, 12)):
        a, b = torch.randn(2, *shape, dtype=torch.float64)
        positive = a @ a.mT + torch.eye(shape[-1])
        agrees("product", torch.matmul, a.float(), b.float())
        agrees("solve", linalg.solve, a, b)
        agrees("inverse", linalg.inv, positive)
        agrees("cholesky", linalg.cholesky, positive)
        agrees("triangular", lambda x, y: linalg.solve_triangular(x.triu(), y, upper=True), positive, b)
        agrees("qr", lambda x: linalg.qr(x).R.abs(), a)
        agrees("singular values", linalg.svdvals, a)
        agrees("eigenvalues", linalg.eigvalsh, positive)
        agrees("least squares", lambda x, y: linalg.lstsq(x, y).solution, positive, b)
    agrees("dot", torch.dot, *torch.randn(2, 1000))
    agrees("complex", torch.matmul, *torch.randn(2, 32, 32, dtype=torch.complex128))


def sparse():
    torch.use_deterministic_algorithms(False)
    # Whole numbers, so that the order of a sum changes no bit.
    a, b = (torch.rand(2, 64, 64) < 0.1) * torch.randint(1, 9, (2, 64, 64)).float()
    agrees("coo by dense", lambda x, y: torch.sparse.mm(x.to_sparse(), y), a, b)
    agrees("csr by dense", lambda x, y: x.to_sparse_csr() @ y, a, b)
    agrees("csr by vector", lambda x, y: x.to_sparse_csr() @ y[0], a, b)
    agrees("coo by coo", lambda x, y: torch.sparse.mm(x.to_sparse(), y.to_sparse()).to_dense(), a, b)
    agrees("csr sum", lambda x, y: (x.to_sparse_csr() + y.to_sparse_csr()).to_dense(), a, b)
    agrees("sampled", lambda x, y: torch.sparse.sampled_addmm(x.to_sparse_csr(), y, y).to_dense(), a, b)


def data_loader():
    torch.zeros(1, device="cuda")  # The workers are forked after CUDA has started.
    data = torch.randint(0, 100, (512, 4096))
    loader = torch.utils.data.DataLoader(data, batch_size=32, num_workers=2, pin_memory=True, shuffle=True)
    total = torch.zeros(4096, dtype=torch.int64, device="cuda")
    for _ in range(2):
        for batch in loader:
            assert batch.is_pinned()
            total += batch.cuda(non_blocking=True).sum(0)
    assert torch.equal(total.cpu(), 2 * data.sum(0))
    show("total", total)


def graphs():
    model = nn.Sequential(
        nn.Conv1d(8, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(240, 16), nn.Dropout()
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), capturable=True)
    inputs = torch.randn(4, 8, 32, device="cuda")

    def step():
        loss = model(inputs).square().mean()
        loss.backward()
        optimiser.step()
        return loss

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        first = step().item()
    torch.cuda.current_stream().wait_stream(side)
    optimiser.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()
    for _ in range(50):
        graph.replay()
    assert loss.item() < first / 2
    show("trained", loss, *model.parameters())


def out_of_memory():
    """Through a server with a limit, the second allocation is one that the GPU itself could hold."""
    before = torch.arange(1000, device="cuda")
    for size in (1 << 50, int(os.environ.get("TOO_MANY_BYTES", 1 << 40))):
        try:
            torch.empty(size, dtype=torch.uint8, device="cuda")
            raise AssertionError("there was room")
        except torch.OutOfMemoryError:
            print("out of memory")
    torch.cuda.empty_cache()
    assert before.sum().item() == 499500
    agrees("going on", torch.matmul, *torch.randn(2, 64, 64))


def compiled():
    def function(x, y):
        return nn.functional.gelu(x @ y).sum(1) * 2

    inputs = torch.randn(2, 64, 64)
    fast = torch.compile(function)
    agrees("compiled", lambda x, y: (fast if x.is_cuda else function)(x, y), *inputs)


def triton_kernel():
    import triton
    import triton.language as tl

    @triton.jit
    def add(x, y, out, n, block: tl.constexpr):
        at = tl.program_id(0) * block + tl.arange(0, block)
        tl.store(out + at, tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n), mask=at < n)

    def added(x, y):
        if not x.is_cuda:
            return x + y
        out = torch.empty_like(x)
        add[(triton.cdiv(len(x), 256),)](x, y, out, len(x), block=256)
        return out

    agrees("triton", added, *torch.randn(2, 10000))


def run_time_compiler():
    """PyTorch compiles these with NVRTC when they are first used."""
    agrees("zeta", torch.special.zeta, *(torch.rand(2, 100) + 2))
    agrees("complex modulus", torch.abs, torch.randn(100, dtype=torch.complex64))


def main():
    failed = False
    for name in sys.argv[1:]:
        torch.manual_seed(1)
        torch.use_deterministic_algorithms(True)
        try:
            globals()[name]()
            torch.cuda.synchronize()
            print(name, "passed", flush=True)
        except Exception:
            traceback.print_exc()
            print(name, "FAILED", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
