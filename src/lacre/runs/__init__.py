"""What the stages of a run share: its context, its manifests, and the work on its folder."""
