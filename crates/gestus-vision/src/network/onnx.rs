//! The interpreter that writes a network as an ONNX graph.
//!
//! The graph takes `patches`, `positions`, one list of row numbers per [`Rearrangement`] and each
//! [`Constant`], the last two under their JSON as names, so one graph serves every grid.
//! Values have the shape `[1, tokens, channels]`.

use std::cell::RefCell;

use rten_onnx::onnx::{
    AttributeProto, AttributeType, DataType, Dimension, GraphProto, ModelProto, NodeProto,
    OperatorSetIdProto, TensorProto, TensorShapeProto, TypeProto, TypeProtoTensor, ValueInfoProto,
};

use super::{Constant, Matrix, Ops, Rearrangement, Weights, backbone, transformer};

/// A layer with fewer weights gains little from int8 and stays in floating point.
const MIN_QUANTISED_WEIGHTS: usize = 32_768;

/// The numbers in which the linear layers compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// 7-bit weights with a scale per output, and 8-bit inputs scaled anew for each view.
    #[default]
    Int8,
    Float,
}

/// A value of the graph.
#[derive(Clone, Debug)]
pub struct Value {
    name: String,
    channels: usize,
}

/// A graph under construction.
pub struct Graph<'a> {
    weights: &'a Weights,
    precision: Precision,
    proto: GraphProto,
}

/// The ONNX file of the network that `forward` describes, from patches and positions to outputs.
/// Adapters must have been merged into `weights`.
pub fn export(
    weights: &Weights,
    precision: Precision,
    forward: impl FnOnce(&mut Graph, Value, Value) -> Vec<Value>,
) -> Vec<u8> {
    let Some(table) = weights.0.get(backbone::POSITIONS) else {
        // A convolutional network's patches are its pixels, and it has no use for positions.
        return export_with(weights, precision, [("pixels", 3)], |graph, [pixels]| {
            forward(graph, pixels.clone(), pixels)
        });
    };
    let inputs = [("patches", backbone::PATCH_VALUES), ("positions", table.columns)];
    export_with(weights, precision, inputs, |graph, [patches, positions]| {
        forward(graph, patches, positions)
    })
}

/// Like [`export`], for any inputs, each given by its name and channels.
pub(super) fn export_with<const N: usize>(
    weights: &Weights,
    precision: Precision,
    inputs: [(&str, usize); N],
    forward: impl FnOnce(&mut Graph, [Value; N]) -> Vec<Value>,
) -> Vec<u8> {
    let mut graph = Graph { weights, precision, proto: GraphProto::default() };
    let inputs = inputs.map(|(name, channels)| {
        graph.proto.input.push(describe(
            name,
            DataType::FLOAT,
            &[Some(1), None, Some(channels)],
            "tokens",
        ));
        Value { name: name.into(), channels }
    });
    for Value { name, channels } in forward(&mut graph, inputs) {
        graph.proto.output.push(describe(
            &name,
            DataType::FLOAT,
            &[Some(1), None, Some(channels)],
            &name,
        ));
    }
    let model = ModelProto {
        ir_version: Some(11),
        graph: Some(graph.proto),
        opset_import: vec![OperatorSetIdProto { domain: None, version: Some(23) }],
        producer_name: Some("gestus".into()),
        ..Default::default()
    };
    model.write_buf().expect("writing to memory does not fail")
}

/// A value's type and shape; the axis of unknown length is called `symbol`.
fn describe(
    name: &str,
    data_type: DataType,
    shape: &[Option<usize>],
    symbol: &str,
) -> ValueInfoProto {
    let dimension = |size: &Option<usize>| Dimension {
        dim_value: size.map(|size| size as i64),
        dim_param: size.is_none().then(|| symbol.into()),
    };
    let shape = Some(TensorShapeProto { dim: shape.iter().map(dimension).collect() });
    let tensor_type = Some(TypeProtoTensor { elem_type: Some(data_type), shape });
    ValueInfoProto {
        name: Some(name.into()),
        r#type: Some(TypeProto { tensor_type, sequence: None }),
    }
}

fn integer(name: &str, value: i64) -> AttributeProto {
    AttributeProto {
        name: Some(name.into()),
        i: Some(value),
        r#type: Some(AttributeType::INT),
        ..Default::default()
    }
}

fn float(name: &str, value: f32) -> AttributeProto {
    AttributeProto {
        name: Some(name.into()),
        f: Some(value),
        r#type: Some(AttributeType::FLOAT),
        ..Default::default()
    }
}

impl Graph<'_> {
    fn nodes<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attribute: Vec<AttributeProto>,
    ) -> [String; N] {
        let name = format!("{operator}{}", self.proto.node.len());
        let outputs = std::array::from_fn(|index| format!("{name}.{index}"));
        self.proto.node.push(NodeProto {
            domain: None,
            name: Some(name),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: outputs.to_vec(),
            op_type: Some(operator.into()),
            attribute,
        });
        outputs
    }

    fn node(&mut self, operator: &str, inputs: &[&str], attributes: Vec<AttributeProto>) -> String {
        let [output] = self.nodes(operator, inputs, attributes);
        output
    }

    fn initial<T: bytemuck::Pod>(
        &mut self,
        data_type: DataType,
        shape: &[usize],
        values: &[T],
    ) -> String {
        let name = format!("constant{}", self.proto.initializer.len());
        self.proto.initializer.push(TensorProto {
            dims: shape.iter().map(|&size| size as i64).collect(),
            data_type: Some(data_type),
            raw_data: Some(RefCell::new(bytemuck::cast_slice(values).to_vec())),
            name: Some(name.clone()),
            ..Default::default()
        });
        name
    }

    /// The name of the input that a rearrangement or a constant is given by.
    fn input(
        &mut self,
        what: impl serde::Serialize,
        data_type: DataType,
        shape: &[Option<usize>],
    ) -> String {
        let name = serde_json::to_string(&what).expect("it is plain data");
        if !self.proto.input.iter().any(|input| input.name.as_ref() == Some(&name)) {
            self.proto.input.push(describe(&name, data_type, shape, &name));
        }
        name
    }

    fn vector(&mut self, values: &[f32]) -> String {
        self.initial(DataType::FLOAT, &[values.len()], values)
    }

    fn with_channels(&mut self, x: Value, channels: usize) -> Value {
        if x.channels == channels {
            return x;
        }
        let shape = self.initial(DataType::INT64, &[3], &[1, -1, channels as i64]);
        Value { name: self.node("Reshape", &[&x.name, &shape], vec![]), channels }
    }

    /// Written in the pattern that runtimes fuse into one integer product.
    fn int8_product(&mut self, x: &str, weight: &Matrix) -> String {
        let [outputs, inputs] = weight.shape();
        let quantised = weight.quantised();
        let by_input: Vec<i8> = (0..inputs)
            .flat_map(|input| quantised.values[input..].iter().step_by(inputs).copied())
            .collect();
        let weight = self.initial(DataType::INT8, &[inputs, outputs], &by_input);
        let weight_zero = self.initial(DataType::INT8, &[outputs], &vec![0_i8; outputs]);
        let weight_scale = self.vector(&quantised.scales);
        let [x, x_scale, x_zero] = self.nodes("DynamicQuantizeLinear", &[x], vec![]);
        let scale = self.node("Mul", &[&x_scale, &weight_scale], vec![]);
        self.proto.value_info.push(describe(&scale, DataType::FLOAT, &[Some(outputs)], ""));
        let sums = self.node("MatMulInteger", &[&x, &weight, &x_zero, &weight_zero], vec![]);
        let sums = self.node("Cast", &[&sums], vec![integer("to", DataType::FLOAT.0.into())]);
        self.node("Mul", &[&sums, &scale], vec![])
    }
}

impl Ops for Graph<'_> {
    type Tokens = Value;

    fn linear(&mut self, x: Value, layer: &str, outputs: usize) -> Value {
        let weights = self.weights;
        let weight = &weights[&format!("{layer}.weight")];
        let product = if self.precision == Precision::Int8
            && weight.values.len() >= MIN_QUANTISED_WEIGHTS
            && !transformer::has(layer)
        {
            self.int8_product(&x.name, weight)
        } else {
            let weight =
                self.initial(DataType::FLOAT, &[x.channels, outputs], &weight.transposed().values);
            self.node("MatMul", &[&x.name, &weight], vec![])
        };
        let bias = self.vector(&weights[&format!("{layer}.bias")].values);
        Value { name: self.node("Add", &[&product, &bias], vec![]), channels: outputs }
    }

    fn norm_with(&mut self, x: Value, layer: Option<&str>, epsilon: f32) -> Value {
        let weights = self.weights;
        let [scale, bias] = [("weight", 1.0), ("bias", 0.0)].map(|(part, neutral)| match layer {
            Some(layer) => self.vector(&weights[&format!("{layer}.{part}")].values),
            None => self.vector(&vec![neutral; x.channels]),
        });
        let name = self.node(
            "LayerNormalization",
            &[&x.name, &scale, &bias],
            vec![float("epsilon", epsilon)],
        );
        Value { name, ..x }
    }

    fn gelu(&mut self, x: Value) -> Value {
        Value { name: self.node("Gelu", &[&x.name], vec![]), ..x }
    }

    fn relu(&mut self, x: Value) -> Value {
        Value { name: self.node("Relu", &[&x.name], vec![]), ..x }
    }

    fn largest(&mut self, x: Value, parts: usize) -> Value {
        let channels = x.channels / parts;
        let shape = self.initial(DataType::INT64, &[4], &[1, -1, parts as i64, channels as i64]);
        let cut = self.node("Reshape", &[&x.name, &shape], vec![]);
        let axis = self.initial(DataType::INT64, &[1], &[2_i64]);
        Value {
            name: self.node("ReduceMax", &[&cut, &axis], vec![integer("keepdims", 0)]),
            channels,
        }
    }

    fn constant(&mut self, which: Constant) -> Value {
        let channels = which.channels();
        Value {
            name: self.input(which, DataType::FLOAT, &[Some(1), None, Some(channels)]),
            channels,
        }
    }

    fn attend(&mut self, [query, key, value]: [Value; 3], heads: usize) -> Value {
        let heads = ["q_num_heads", "kv_num_heads"].map(|name| integer(name, heads as i64));
        let name = self.node("Attention", &[&query.name, &key.name, &value.name], heads.into());
        Value { name, ..value }
    }

    fn attention(&mut self, qkv: Value, heads: usize) -> Value {
        let thirds =
            self.nodes("Split", &[&qkv.name], vec![integer("axis", 2), integer("num_outputs", 3)]);
        self.attend(thirds.map(|name| Value { name, channels: qkv.channels / 3 }), heads)
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        Value { name: self.node("Add", &[&a.name, &b.name], vec![]), ..a }
    }

    fn concat(&mut self, parts: Vec<Value>) -> Value {
        let names: Vec<&str> = parts.iter().map(|part| part.name.as_str()).collect();
        let name = self.node("Concat", &names, vec![integer("axis", 2)]);
        Value { name, channels: parts.iter().map(|part| part.channels).sum() }
    }

    fn rearrange(&mut self, x: Value, how: Rearrangement) -> Value {
        let (rows, channels) =
            (self.input(how, DataType::INT32, &[None]), x.channels / how.split());
        let mut split = self.with_channels(x, channels);
        if how.pads() {
            let zeros = self.initial(DataType::FLOAT, &[1, 1, channels], &vec![0.0_f32; channels]);
            split.name = self.node("Concat", &[&split.name, &zeros], vec![integer("axis", 1)]);
        }
        let name = self.node("Gather", &[&split.name, &rows], vec![integer("axis", 1)]);
        self.with_channels(Value { name, channels }, channels * how.join())
    }
}
