"""An auth manager with rights for each DAG, which Airflow's simple one lacks."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class OneDagEach(SimpleAuthManager):
    """A user may read only the DAG that has the user's name."""

    def is_authorized_dag(self, *, method, user, access_entity=None, details=None):
        return method == "GET" and (details is None or details.id in (None, user.username))
