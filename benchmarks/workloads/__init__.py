"""Each module here lists the WORKLOADS of one family of methods."""

import importlib
import pkgutil

ALL = {
    workload.name: workload
    for module in pkgutil.iter_modules(__path__)
    for workload in importlib.import_module(f"{__name__}.{module.name}").WORKLOADS
}
