#!/bin/sh
# Print a Python of one of the given versions: the default one if it fits, else PATH's or pyenv's.
pyenv_root=${PYENV_ROOT:-$HOME/.pyenv}
for version in "" "$@"; do
  for python in "python${version:-3}" "$pyenv_root/versions/$version".*/bin/python3; do
    found=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || continue
    case " $* " in *" $found "*) command -v "$python"; exit ;; esac
  done
done
echo "Found no Python of these versions: $*. Install one, or pass PYTHON=/path/to/python." >&2
exit 1
