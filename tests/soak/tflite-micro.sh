# Random models of every supported TFLite operator and type, against TFLite Micro, or LiteRT where that cannot serve.
# One for each recipe also goes to the targets that need a compiler.
install_python peers
rm -rf build/soak/digits && mkdir -p build/soak && cp -r examples/digits build/soak
(cd build/soak/digits && python train.py && npu-check model.tflite --input input0.npy --expect output0.npy)

export PYTHONPATH=examples/digits
python tests/tflite/campaign.py --models 5000 --targets reference,npu
python tests/tflite/campaign.py --first-seed 5000

# The stored fixtures can be made again.
cp -rT tests/tflite build/tflite-fixtures
python build/tflite-fixtures/make_fixtures.py
