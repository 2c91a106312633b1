"""What dbt loads for a profile of `type: carbon`."""

from pathlib import Path

from dbt.adapters.base.plugin import AdapterPlugin
from dbt.adapters.carbon.adapter import CarbonAdapter
from dbt.adapters.carbon.credentials import CarbonCredentials

MACROS = Path(__file__).parents[2] / "include" / "carbon"

Plugin = AdapterPlugin(CarbonAdapter, CarbonCredentials, str(MACROS))  # type: ignore[arg-type]
