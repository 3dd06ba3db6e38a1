"""Learn node2vec embeddings of papers from their citations alone, and print how well they tell subjects."""

import cora
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid, normalize
from torch_geometric.data import Data
from warpwright.graph import Graph

DIMENSIONS = 128
STEPS = 20
# Nodes that are up to this many steps apart in a walk are each other's context.
WINDOW = 10
WALKS_PER_NODE = 4


def skip_gram_loss(embedding: torch.nn.Embedding, walks: Tensor) -> Tensor:
    """Draw each node towards its context, and push it from the nodes of another walk."""
    own = embedding(walks)
    places = torch.arange(walks.size(1), device=walks.device)
    apart = (places[:, None] - places).abs()
    is_context = (apart > 0) & (apart <= WINDOW)
    positive = logsigmoid(own @ own.mT)[:, is_context]
    negative = logsigmoid(-own @ own.roll(1, 0).mT)
    return -positive.mean() - negative.mean()


def accuracy(vectors: Tensor, data: Data) -> float:
    """Fit a logistic regression to the vectors of the training nodes, and test it."""
    vectors = normalize(vectors)
    model = torch.nn.Linear(DIMENSIONS, int(data.y.max()) + 1, device=vectors.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05, weight_decay=3e-3)
    for _ in range(200):
        optimizer.zero_grad()
        cross_entropy(model(vectors[data.train_mask]), data.y[data.train_mask]).backward()
        optimizer.step()
    return float((model(vectors).argmax(1) == data.y)[data.test_mask].float().mean())


def main() -> None:
    """Train on new walks in each epoch, and test."""
    options = cora.arguments(__doc__, epochs=5)
    data = cora.read(options.edges, options.nodes).to(options.device)
    graph = Graph(data.edge_index, data.num_nodes, device=options.device)
    embedding = torch.nn.Embedding(graph.num_nodes, DIMENSIONS, device=options.device)
    torch.nn.init.normal_(embedding.weight, std=0.1)
    optimizer = torch.optim.Adam(embedding.parameters(), lr=0.005)
    for _ in range(options.epochs):
        starts = torch.randperm(WALKS_PER_NODE * graph.num_nodes) % graph.num_nodes
        seed = int(torch.randint(2**62, ()))
        walks = graph.random_walk(starts.to(options.device), STEPS, p=2.0, q=0.5, seed=seed)
        for batch in walks.split(256):
            optimizer.zero_grad()
            skip_gram_loss(embedding, batch).backward()
            optimizer.step()
    print(f"test accuracy {accuracy(embedding.weight.detach(), data):.3f}")


if __name__ == "__main__":
    main()
