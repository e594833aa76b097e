from workbench.labs.lab import Lab as Lab
from workbench.labs.runner import reproduce as reproduce
