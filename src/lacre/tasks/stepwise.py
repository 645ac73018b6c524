"""Tasks that are learned as a series of questions of yes or no, by any binary learner."""

from abc import abstractmethod

import numpy as np

from lacre.tasks.classification import ClassificationTask

NOT_ASKED = -1


class StepwiseTask(ClassificationTask):
    """A learner gets each row once for each step, with the step as one more column.

    For ordered classes, a step asks whether the row lies above a class. For durations, it asks
    whether the spell ends in a period, and only of the spells that were still open then.
    """

    learned_as = "binary"

    @property
    def steps(self) -> int:
        return len(self.classes) - 1

    @property
    def copies(self) -> int:
        return self.steps // 2 + 1 if self.censored else self.steps

    @abstractmethod
    def answers(self, truth: np.ndarray) -> np.ndarray:
        """1, 0 or `NOT_ASKED`, for each row and step."""

    @abstractmethod
    def from_steps(self, chances: np.ndarray) -> np.ndarray:
        """The probabilities of the classes, from that of a yes for each row and step."""
