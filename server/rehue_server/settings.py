"""What an operator can set. Each setting is also an environment variable: `port` is `REHUE_PORT`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, FilePath, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from rehue_server.store import OpenSearchOptions, Store, open_store
from rehue_server.store.sqlite.file import DATABASE
from rehue_shared.cores import cores
from rehue_shared.errors import UsageError
from rehue_shared.folders import data_folder


class Settings(BaseSettings):
    """docs/operating/server.md describes each field."""

    model_config = SettingsConfigDict(env_prefix="REHUE_", env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=data_folder)
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=0, le=65535)
    workers: int = Field(1, ge=0, le=256)
    queue_depth: int = Field(128, ge=2)
    log_level: Literal["info", "warning", "error"] = "info"
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None

    opensearch_url: str | None = None
    opensearch_user: str | None = None
    opensearch_password: SecretStr | None = None
    opensearch_ca_file: str | None = None
    opensearch_prefix: str = OpenSearchOptions.prefix
    opensearch_shards: int = Field(OpenSearchOptions.shards, ge=1)

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Read the environment. Options that are not None win over it."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise UsageError(f"Check the options and the REHUE_ variables. {'; '.join(faults)}.") from None

    @property
    def processes(self) -> int:
        """The number of workers, where 0 stands for one on each core."""
        return self.workers or cores()

    @property
    def cores_each(self) -> int:
        """One worker's share of the cores."""
        return max(1, cores() // self.processes)

    @property
    def opensearch(self) -> OpenSearchOptions | None:
        """The cluster that holds the library, or None if the data folder does."""
        if self.opensearch_url is None:
            return None
        return OpenSearchOptions(
            url=self.opensearch_url,
            user=self.opensearch_user,
            password=self.opensearch_password.get_secret_value() if self.opensearch_password else None,
            ca_file=self.opensearch_ca_file,
            prefix=self.opensearch_prefix,
            shards=self.opensearch_shards,
        )

    def open_store(self, *, create: bool = True) -> Store:
        """Open the store that these settings name. Unless `create`, a folder without one is taken for a mistake."""
        if not (create or self.opensearch or (self.data / DATABASE).expanduser().exists()):
            raise UsageError(f"There is no library in {self.data}. Name its folder with --data or REHUE_DATA.")
        return open_store(self.data.expanduser(), self.opensearch)
