"""The transforms for photographs against torchvision, and the draws of `rand_beta`."""

import json

from twin import Random, TwinTest, np, torch

import torch_transforms
from scipy import stats

ROWS = 64


class Transforms(TwinTest):
    def seen(self, images, transform, target="input", **keys):
        """One step of this model leaves each row's augmented image, or target, in its weights."""
        np.savez(self.folder / "rows.npz", input_train=images.movedim(1, -1),
                 row_train=np.arange(ROWS)[:, None])
        size = images[0].numel()
        if target == "seen":
            keys["batch"] = {"forward": "seen = input.flatten(1)\nreturn seen"}
        self.write("a.yaml", json.dumps({
            "dataset": {"type": "npz", "path": "rows.npz", "inputs": ["input", "row"]},
            "model": {"layers": [{"type": "embedding", "name": "table", "size": size,
                                  "inputs": ["row"], "weight_init": "constant"},
                                 {"type": "formula", "forward": "x.flatten(1)"}]},
            "heads": {"copy": {"target": target, "loss": "mse"}},
            "optimizer": {"type": "sgd", "learning_rate": size * ROWS / 2},
            "training": {"steps": 1, "batch_size": "all", "shuffle": False, "augment": [transform]},
            **keys}))
        run = f"run{len(list(self.folder.glob('run*')))}"
        self.netkiln("run", "a.yaml", "--out", run)
        return self.weights(run)["table.weight"].view_as(images.movedim(1, -1)).movedim(-1, 1)

    def test_each_agrees_with_torchvision(self):
        images = torch.randint(20, 230, (ROWS, 3, 20, 23)) / 255
        for name, options in (("random_resized_crop", {}), ("random_rotation", {"degrees": 40}),
                              ("color_jitter", {"probability": 0.8, "grayscale": 0.2}),
                              ("rand_augment", {"count": 1, "magnitude": 16})):
            random = Random(0, "augment", name).fork(0, 0)
            wanted = [getattr(torch_transforms, name)(image, random.fork(row), **options)
                      for row, image in enumerate(images)]
            np.testing.assert_allclose(self.seen(images, {"type": name, **options}, "seen"),
                                       torch.stack(wanted), atol=1e-4, err_msg=name)
        self.assertEqual(len({random.fork(row, 0).below(14, 0) for row in range(ROWS)}), 14)

    def test_a_target_moves_with_its_image_and_keeps_its_colours(self):
        images = torch.rand(ROWS, 3, 8, 8)
        moves = {"type": "rand_augment", "operations": ["rotate", "shear_x"]}
        np.testing.assert_array_equal(self.seen(images, moves), self.seen(images, moves, "seen"))
        recolours = {"type": "rand_augment", "operations": ["solarize", "contrast"]}
        np.testing.assert_allclose(self.seen(images, recolours), images, atol=1e-6)

    def test_the_classes_of_pixels_are_never_blended(self):
        """The class between the two that lie side by side is in no training row."""
        masks = np.broadcast_to(np.arange(8) % 2 * 2, (6, 8, 8))
        np.savez(self.folder / "masks.npz", x_train=np.ones((6, 8, 8, 1)), y_train=masks,
                 x_val=np.ones((2, 8, 8, 1)), y_val=masks[:2].clip(0, 1))
        self.write("a.yaml", """
dataset: {type: npz, path: masks.npz}
model: {layers: [{type: conv2d, name: out, filters: auto, kernel: 1, weight_init: constant,
                  bias_init: constant}]}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 1}
training: {steps: 1, augment: [random_resized_crop, random_rotation]}
""")
        self.netkiln("run", "a.yaml", "--out", "run")
        self.assertAlmostEqual(self.weights("run")["out.bias"][1].item(), -1 / 3, 5)

    def test_rand_beta_has_its_distribution(self):
        self.write("a.yaml", """
model:
  inputs: {x: [1]}
  layers:
    - type: formula
      forward: stack([rand_beta(0.3, 0.6, x.size(0), 4000), rand_beta(5, 2, x.size(0), 4000)], 1)
""")
        np.save(self.folder / "x.npy", np.zeros((1, 1), np.float32))
        self.netkiln("predict", "a.yaml", "--input", "x.npy", "--out", "draws.npy")
        for draws, shapes in zip(np.load(self.folder / "draws.npy")[0], ((0.3, 0.6), (5, 2))):
            self.assertGreater(stats.kstest(draws, "beta", shapes).pvalue, 0.01)
