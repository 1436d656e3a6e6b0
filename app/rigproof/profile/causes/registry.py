"""The decorator that makes a function a cause. Its docstring is the cause's documentation."""

from rigproof.core.registry import Registry
from rigproof.profile.analysis.job_facts import JobFacts

cause: Registry[JobFacts] = Registry(["job"])
