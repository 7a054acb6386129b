"""Edges, against autograd's dependencies where it has them."""

import itertools
import random

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from scopeboard._record.memory import Region


def write_through_view(self, a, b, c):
    before = a * 2
    a[0].mul_(b[0])
    return before, a + 1


def write_to_base(self, a, b, c):
    view = a.view(-1)
    a.mul_(b)
    return view * 2


def write_beside_view(self, a, b, c):
    first, second = a[:, 0], a[:, 1]
    a[:, 1] *= b[0]
    return first * 2, second * c[0]


def view_after_write(self, a, b, c):
    a[0].add_(b[0])
    a[1].add_(c[0])
    return a[0] * 2, a[1] * 2, a.t()


def fill_by_rows(self, a, b, c):
    out = torch.zeros(3, 3)
    for row, source in enumerate((a, b)):
        out[row] += source[0]
    return out


def return_written_base(self, a, b, c):
    a.T[1:].copy_(b[1:])
    return a


def write_by_mask(self, a, b, c):
    a[torch.eye(3).bool()] = b[0]
    return nn.functional.relu(a, inplace=True)


def write_many(self, a, b, c):
    torch._foreach_add_([a, b], [c, c])
    return a + b


def borrow_metadata(self, a, b, c):
    return a.double().type_as(b).view_as(c) + b.new_ones(c.shape)


def use_some_results(self, a, b, c):
    left, right = (a + b).split([1, 2])
    return left, right * c[0], torch.cat([a, c])


def bypass_dropout(self, a, b, c):
    return nn.functional.dropout(a, training=False) + b, a


@pytest.mark.parametrize(
    "forward",
    [
        write_through_view,
        write_to_base,
        write_beside_view,
        view_after_write,
        fill_by_rows,
        return_written_base,
        write_by_mask,
        write_many,
        borrow_metadata,
        use_some_results,
        bypass_dropout,
    ],
)
def test_edges_agree_with_autograd(check_edges, model_of, forward):
    check_edges(model_of(forward), **{name: torch.rand(3, 3) for name in "abc"})


def test_regions_overlap_when_they_share_an_element():
    choose, base = random.Random(0), torch.arange(120).view(4, 5, 6)

    def view(step):
        starts = [choose.randrange(size) for size in base.shape]
        index = [slice(at, at + choose.randint(0, 4), step()) for at in starts]
        return base[tuple(index)].permute(choose.sample(range(3), 3))

    for exact, step in (True, lambda: 1), (False, lambda: choose.randint(1, 3)):
        for one, other in itertools.combinations([view(step) for _ in range(80)], 2):
            shared = bool(set(one.flatten().tolist()) & set(other.flatten().tolist()))
            found = Region.of(one).overlaps(Region.of(other))
            assert found == shared if exact else found >= shared


def test_out_and_data(record, model_of):
    def forward(self, a, b, c):
        total, copy, swapped = torch.empty(2, 3), a.clone(), a.clone()
        torch.add(a, b, out=total[1])
        copy.data.mul_(c)
        swapped.data = b * 2
        return total * 2, copy * 2, swapped * 2

    graph = record(model_of(forward), tuple(torch.rand(3, 3).clone().unbind()))
    found = [graph.leaves(name) for name in graph.names("Output")]
    assert found == [{"a", "b"}, {"a", "c"}, {"b"}]


def test_metadata_and_idle_calls_are_left_out(record, model_of):
    def forward(self, x):
        assert x.dim() == len(x.shape) and x.size(0) == len(x) and not x.is_cuda
        return (
            x.contiguous().float().to(x.device, x.dtype).cpu().view(2, -1)[:, :].half()
        )

    assert record(model_of(forward), torch.rand(2, 3)).kinds == ["half"]


def test_a_branch_on_data_shows_its_test_and_the_module_not_taken(record, model_of):
    def forward(self, x):
        return self.up(x) if x.sum() > 0 else self.down(x)

    model = model_of(forward, up=nn.Linear(2, 3), down=nn.Linear(2, 5))
    for sign, other in (1, "down"), (-1, "up"):
        graph = record(model, sign * torch.ones(2))
        assert graph.kinds == ["sum", "gt", "item", "linear"]
        assert graph.one("linear").controls == ["Function/item"]
        assert graph.header["uncalled"] == [f"uncalled/{other}"]
        assert graph.parameters == 9 + 15


def test_packed_sequences(check_edges, model_of):
    def forward(self, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
        states, (last, _) = self.lstm(packed)
        return nn.utils.rnn.pad_packed_sequence(states)[0], last

    model = model_of(forward, lstm=nn.LSTM(4, 8, 2))
    graph = check_edges(model, x=torch.rand(5, 2, 4), lengths=torch.tensor([3, 5]))
    assert graph.multiply_adds == (3 + 5) * 4 * 8 * ((4 + 8) + (8 + 8))


@pytest.mark.parametrize("reentrant", [True, False])
def test_checkpointing_changes_nothing(record, model_of, reentrant):
    block = nn.Sequential(nn.Linear(4, 4), nn.GELU())
    model = model_of(
        lambda self, x: checkpoint(self.block, x, use_reentrant=reentrant), block=block
    )
    graph = record(model, torch.rand(2, 4))
    names = [node.name for node in graph.ops]
    assert names == ["Function/block/0/linear", "Function/block/1/gelu"]
    assert graph.leaves("output/output") == {"x", "block.0.weight", "block.0.bias"}


def test_the_fast_path_of_a_transformer_hides_no_layer(check_edges):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    padding = torch.tensor([[False, False, True], [False] * 3])
    model = nn.TransformerEncoder(layer, 2).eval()
    graph = check_edges(model, src=torch.rand(2, 3, 8), src_key_padding_mask=padding)
    assert graph.kinds.count("multi_head_attention_forward") == 2
    assert graph.kinds.count("linear") == 4
    assert "uncalled" not in graph.header


class ByNumPy(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a, b):
        return torch.from_numpy(a.detach().numpy() + b.detach().numpy())

    @staticmethod
    def backward(ctx, grad):
        return grad, grad


class ByKernel(ByNumPy):
    @staticmethod
    def forward(ctx, a, b):
        out = torch.empty(a.shape)
        np.add(
            np.from_dlpack(a.detach()), np.from_dlpack(b.detach()), np.from_dlpack(out)
        )
        return out


class ByTorch(ByNumPy):
    @staticmethod
    def forward(ctx, a, b):
        return a + b


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a):
        return a

    @staticmethod
    def backward(ctx, grad):
        return -grad


@pytest.mark.parametrize(
    ("function", "op"), [(ByNumPy, "ByNumPy"), (ByKernel, "ByKernel"), (ByTorch, "add")]
)
def test_custom_functions(check_edges, model_of, function, op):
    model = model_of(lambda self, a, b, c: function.apply(Reverse.apply(a), b))
    graph = check_edges(model, **{name: torch.rand(3) for name in "abc"})
    assert graph[graph["output/output"].sources[0]].op == op


def test_a_round_trip_through_numpy_stays_connected(record, model_of):
    model = model_of(lambda self, x: torch.from_numpy(np.sin(x.numpy())) * 2)
    assert record(model, torch.rand(3)).leaves("output/output") == {"x"}


def test_custom_ops(record, model_of):
    @torch.library.custom_op("scopeboard_test::scale_into", mutates_args=["target"])
    def scale_into(x: torch.Tensor, factor: float, target: torch.Tensor) -> None:
        target.copy_(x * factor)

    def forward(self, x, y):
        torch.ops.scopeboard_test.scale_into(x, 2.0, y)
        return y + 1

    y = torch.zeros(3)
    graph = record(model_of(forward), (torch.rand(3), y))
    assert graph.kinds == ["scale_into", "add"]
    assert graph.one("scale_into")["factor"] == 2
    assert graph.leaves("output/output") == {"x", "y"}
    assert not y.any()


def test_vmap(check_edges, model_of):
    model = model_of(
        lambda self, a, b: torch.vmap(self.layer, 1, 1)(a), layer=nn.Linear(3, 2)
    )
    check_edges(model, a=torch.rand(3, 4), b=torch.rand(1))


def test_a_gradient_taken_inside_the_pass(record, model_of):
    def forward(self, x):
        energy = self.layer(x.requires_grad_())
        energy.register_hook(print)
        return -torch.autograd.grad(energy.sum(), x, create_graph=True)[0]

    x = torch.rand(2, 3)
    graph = record(model_of(forward, layer=nn.Linear(3, 1)), x)
    assert graph.kinds == ["linear", "sum", "grad", "neg"]
    assert graph["output/output"].shapes == [[2, 3]]
    assert not x.requires_grad


def test_sparse_and_nested_tensors(record, model_of):
    def forward(self, adjacency, x):
        rows = torch.nested.as_nested_tensor([x[:1], x], layout=torch.jagged)
        return torch.sparse.mm(adjacency, x), rows.relu()

    graph = record(model_of(forward), (torch.eye(3).to_sparse(), torch.rand(3, 2)))
    assert graph.leaves("output/0") == {"adjacency", "x"}
    assert graph.leaves("output/1") == {"x"}
