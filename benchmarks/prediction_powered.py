"""How often a model's corrected estimate holds people's true one: prediction_powered.py [DATA]

DATA is the tests' folder of real data, with Flickr8k's expert ratings and FLEUR's scores of them.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from judge_simulation import MODELS, fleur_and_experts, replayed_coverage, simulated_coverage

FIGURES = "{:.1f}% hold the truth, {:.1f} points wide, and the model is worth {:.0f} more"

for judged, judges, taste in [(30, 3, 0), (100, 10, 0), (100, 3, 0.3), (100, 10, 0.3)]:
    for model in MODELS:
        found = simulated_coverage(model, judged, judges, taste, rounds=1000)
        design = f"{judged} of 500 images, {judges} judges who differ by {taste}, a {model} model"
        print(f"{design}: {FIGURES.format(*found)}")
for data in map(Path, sys.argv[1:]):
    for judged in (30, 100, 300):
        found = replayed_coverage(*fleur_and_experts(data), judged, rounds=2000)
        print(f"FLEUR, and the experts on {judged} of 2,000 pairs: {FIGURES.format(*found)}")
