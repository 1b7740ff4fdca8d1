"""A model with a stem, two different branches and a head. Each branch leaves most SMs idle.

--fixed runs the second branch on a stream of its own. With --chain, the second branch reads the
result of the first, so that there is nothing to move.
"""

import common
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

TOKENS, WIDTH, BANDS = 4096, 128, 2


class Context(nn.Module):
    """Single-head attention over all tokens."""

    def __init__(self):
        super().__init__()
        self.queries = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(6))

    def forward(self, x):
        for query in self.queries:
            q = query(x)
            x = x + F.scaled_dot_product_attention(q, q, x)
        return x


class Envelope(nn.Module):
    """Normalises a few very long rows, each of which is one block's work."""

    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(TOKENS * WIDTH // BANDS) for _ in range(6))

    def forward(self, x):
        rows = x.view(BANDS, -1)
        for norm in self.norms:
            rows = torch.softmax(norm(rows), -1)
        return rows.view(x.shape)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.head = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 10)
        self.context, self.envelope = Context(), Envelope()
        self.side = torch.cuda.Stream()

    def forward(self, x):
        x = F.gelu(self.stem(x))
        if args.fixed:
            self.side.wait_stream(torch.cuda.current_stream())
            a = self.context(x)
            with torch.cuda.stream(self.side):
                b = self.envelope(x)
            torch.cuda.current_stream().wait_stream(self.side)
        else:
            a = self.context(x)
            b = self.envelope(a if args.chain else x)  # blame
        return self.head(a * b)


args = common.arguments(12, "--chain")
torch.set_grad_enabled(False)
model = Model().to("cuda", torch.bfloat16)
tokens = torch.randn(1, 1, TOKENS, WIDTH, device="cuda", dtype=torch.bfloat16)
with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):
    common.measure(lambda: model(tokens), args)
