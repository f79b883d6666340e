# Random models of every supported TFLite operator and type, against TFLite Micro, or LiteRT where that cannot serve.
# One for each recipe also goes to the targets that need a compiler.
source tests/soak/common.bash
install_python peers
rm -rf build/digits && cp -r examples/digits build
(cd build/digits; source <(example sh README.md 2); source <(example sh README.md 1))

export PYTHONPATH=examples/digits:tests/harness
check_models() { python tests/tflite/campaign.py --first-seed "$1" --models "$2" --targets reference,npu; }
on_each_core 5000 check_models
python tests/tflite/campaign.py --first-seed 5000

# The stored fixtures can be made again.
cp -rT tests/tflite build/tflite-fixtures
python build/tflite-fixtures/make_fixtures.py
