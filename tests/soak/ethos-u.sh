# Arm's compiler makes programs from the published models. Each must list as Vela says it reads, and rebuild exactly.
install_python vela
models=${NPU_MODELS_DIR:-../shared/models}
python tests/ethos_u/against_vela.py "$models"/{tiny,int8}/*/model.tflite

# Emulated, each must give the original's outputs. So must random models of one operator, and chains of them.
published=("$models"/{tiny,int8,int16,stateful,reported}/*/model.tflite)
python tests/ethos_u/emulate.py "${published[@]%/*}"
python tests/ethos_u/emulate.py --settings others "${published[@]%/*}"

random=build/soak/ethos-u
rm -rf $random
(
  install_python peers
  write() { PYTHONPATH=tests/tflite:examples/digits python tests/ethos_u/random_models.py $random "$@"; }
  write --models 900
  write --models 600 --first-seed 1000 --only 'pool|convolution|resize|fully_connected|batch_matmul|softmax|mean'
  write --models 500 --first-seed 2000 --longest 5 --only '\.(i8|i16)'
)
python tests/ethos_u/emulate.py --settings one $random/*

# The manual's commands that need Vela.
mkdir -p $random/manual && cp examples/digits/model.tflite $random/manual/kws.tflite
cp examples/digits/input0.npy $random/manual/x.npy
sed -nE 's/^(\$ )?((vela|npu-[a-z]+) .*kws.*)/\2/p' docs/ethos-u.md | (cd $random/manual && bash -e >log)
