"""The relation-weighted graph convolution."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import softmax


class RelationGCN(MessagePassing):
    """g_i = ReLU(Σ_{n ∈ N(i)} α_in W x_n + b).

    α is one learned positive weight for each relation label, normalised over N(i).
    N(i) includes i, so `edge_index` must already hold the self-loops.

    Shapes: x [nodes, in_size], edge_index [2, edges], edge_type [edges] → g [nodes, out_size].
    """

    def __init__(self, in_size: int, out_size: int, relations: int) -> None:
        super().__init__(aggr="sum")
        self.linear = nn.Linear(in_size, out_size, bias=False)  # W
        self.bias = nn.Parameter(torch.zeros(out_size))  # b
        self.log_weights = nn.Parameter(torch.zeros(relations))  # a logarithm keeps each weight positive

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        alpha = softmax(self.log_weights[edge_type], edge_index[1], num_nodes=len(x))
        return torch.relu(self.propagate(edge_index, x=self.linear(x), alpha=alpha) + self.bias)

    def message(self, x_j: Tensor, alpha: Tensor) -> Tensor:
        return alpha[:, None] * x_j

    def alone(self, x: Tensor) -> Tensor:
        """The same for one-node graphs, where α is 1."""
        return torch.relu(self.linear(x) + self.bias)
