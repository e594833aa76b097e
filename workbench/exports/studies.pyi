from workbench.runtime.replicates import workers as workers
from workbench.studies.result import StudyResult as StudyResult
from workbench.studies.result import read_study as read_study
from workbench.studies.study import Study as Study
