"""Writes what `transformers` computes with DETR, and timm with ResNet-18 and HRNet-W32.

Needs torch, transformers, timm, SciPy and safetensors. Run it from the repository's root.
"""

import gzip
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file
from transformers import DetrForObjectDetection
from transformers.loss.loss_for_object_detection import HungarianMatcher, ImageLoss

FIXTURES = Path("crates/gestus-train/tests/fixtures")
BOXES = [[0.3, 0.5, 0.2, 0.6], [0.7, 0.4, 0.3, 0.5], [0.5, 0.8, 0.8, 0.3]]

# Gestus's name for a matrix, and the end of that of `transformers`.
GRADIENTS = {
    "input_projection.weight": "input_projection.weight",
    "encoder.layers.0.self_attn.q_proj.weight": "encoder.layers.0.self_attn.q_proj.weight",
    "encoder.layers.5.fc1.bias": "encoder.layers.5.mlp.fc1.bias",
    "encoder.layers.2.final_layer_norm.weight": "encoder.layers.2.final_layer_norm.weight",
    "decoder.layers.0.encoder_attn.k_proj.weight": "decoder.layers.0.encoder_attn.k_proj.weight",
    "decoder.layers.3.self_attn.v_proj.weight": "decoder.layers.3.self_attn.v_proj.weight",
    "decoder.layernorm.bias": "decoder.layernorm.bias",
    "bbox_predictor.layers.2.weight": "bbox_predictor.layers.2.weight",
}


def pattern(width: int, height: int) -> torch.Tensor:
    """The tests' picture, normalised, as [1, channel, y, x]."""
    sides = (torch.arange(side) for side in (3, height, width))
    channel, y, x = torch.meshgrid(*sides, indexing="ij")
    pixels = (x * (3 + channel) + y * y // 5 + 80 * channel) % 256 / 255
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
    return ((pixels - mean) / deviation)[None]


def detr() -> dict[str, torch.Tensor]:
    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    model.requires_grad_(True)
    # With `auxiliary_loss`, `transformers` hands each layer's normalised output on to the next
    # layer, which DETR does not. So its loss is applied to the layers' outputs from outside.
    states: list[torch.Tensor] = []
    for layer in model.model.decoder.layers:
        layer.register_forward_hook(lambda _layer, _input, output: states.append(output))
    result = model(pattern(150, 107))
    labels = [{"class_labels": torch.ones(len(BOXES)).long(), "boxes": torch.tensor(BOXES)}]
    matcher = HungarianMatcher(class_cost=1, bbox_cost=5, giou_cost=2)
    criterion = ImageLoss(matcher, num_classes=91, eos_coef=0.1, losses=["labels", "boxes"])
    losses = torch.zeros(3)
    for state in map(model.model.decoder.layernorm, states):
        boxes = model.bbox_predictor(state).sigmoid()
        outputs = {"logits": model.class_labels_classifier(state), "pred_boxes": boxes}
        terms = criterion(outputs, labels)
        losses += torch.stack([terms["loss_ce"], 5 * terms["loss_bbox"], 2 * terms["loss_giou"]])
    losses.sum().backward()
    queries, items = matcher(outputs, labels)[0]
    person_first = [1, 0, *range(2, 92)]

    def gradient(ending: str) -> torch.Tensor:
        (found,) = (p.grad for name, p in model.named_parameters() if name.endswith(ending))
        return found

    gradients = {ours: gradient(theirs) for ours, theirs in GRADIENTS.items()}
    gradients["class_labels_classifier.bias"] = gradient("classifier.bias")[person_first]
    gradients["queries.weight"] = gradient("query_position_embeddings.weight").T
    # Gestus multiplies a batch normalisation into its convolution, and has the channels last.
    for layer in ("layer3.0.conv2", "layer4.2.conv3"):
        (norm,) = (m for n, m in model.named_modules() if n.endswith(layer.replace("conv", "bn")))
        gain = norm.weight / (norm.running_var + 1e-5).sqrt()
        own = gradient(f"{layer}.weight").permute(0, 2, 3, 1).flatten(1)
        gradients[f"block.{layer}.weight"] = own / gain[:, None]
    return {
        "output": torch.cat([result.logits[0][:, person_first], result.pred_boxes[0].logit()], 1),
        "boxes": torch.tensor(BOXES),
        "queries": queries[items.argsort()].float(),
        "losses": losses,
        **{f"gradient.{name}": value.flatten()[:4096] for name, value in gradients.items()},
    }


def features(model: torch.nn.Module) -> torch.Tensor:
    return model.eval().forward_features(pattern(64, 96))[0].flatten(1).T


def hrnet() -> torch.Tensor:
    model, lines = timm.create_model("hrnet_w32"), []
    tensors = [(k, v) for k, v in model.state_dict().items() if v.dim() > 0]
    for number, (name, tensor) in enumerate(tensors):
        if tensor.dim() > 1:
            centre, spread = 0.0, (12 * tensor.shape[0] / tensor.numel()) ** 0.5
        else:
            kinds = {"running_var": (1.0, 0.5), "weight": (0.6, 0.4)}
            centre, spread = kinds.get(name.rsplit(".")[-1], (0.0, 0.2))
        mixed = (torch.arange(tensor.numel()) + (number << 20)) * 2_654_435_761 % 2**32
        share = ((mixed ^ mixed >> 15) * 40_503 % 2**32 >> 16) / 65_536
        tensor.copy_((centre + spread * (share - 0.5)).view_as(tensor))
        lines.append(" ".join(map(str, [name, *tensor.shape])))
    (FIXTURES / "hrnet-w32.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    return features(model)


def main() -> None:
    resnet = features(timm.create_model("resnet18.a1_in1k", pretrained=True))
    tensors = {**detr(), "resnet": resnet, "hrnet": hrnet()}
    whole = {name: tensor.detach().contiguous().clone() for name, tensor in tensors.items()}
    save_file(whole, FIXTURES / "sets.safetensors")


if __name__ == "__main__":
    main()
