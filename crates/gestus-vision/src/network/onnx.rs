//! The interpreter that writes a network as an ONNX graph.
//!
//! The graph takes `patches`, `positions` and one list of row numbers per [`Rearrangement`], so
//! one graph serves every grid. Values have the shape `[1, tokens, channels]`.

use std::cell::RefCell;

use rten_onnx::onnx::{
    AttributeProto, AttributeType, DataType, Dimension, GraphProto, ModelProto, NodeProto,
    OperatorSetIdProto, TensorProto, TensorShapeProto, TypeProto, TypeProtoTensor, ValueInfoProto,
};

use super::{Matrix, NORM_EPSILON, Ops, Rearrangement, Weights, backbone};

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
    let inputs =
        [("patches", backbone::PATCH_VALUES), ("positions", weights[backbone::POSITIONS].columns)];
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

    fn constant<T: bytemuck::Pod>(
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

    fn vector(&mut self, values: &[f32]) -> String {
        self.constant(DataType::FLOAT, &[values.len()], values)
    }

    fn with_channels(&mut self, x: Value, channels: usize) -> Value {
        if x.channels == channels {
            return x;
        }
        let shape = self.constant(DataType::INT64, &[3], &[1, -1, channels as i64]);
        Value { name: self.node("Reshape", &[&x.name, &shape], vec![]), channels }
    }

    /// Written in the pattern that runtimes fuse into one integer product.
    fn int8_product(&mut self, x: &str, weight: &Matrix) -> String {
        let [outputs, inputs] = weight.shape();
        let quantised = weight.quantised();
        let by_input: Vec<i8> = (0..inputs)
            .flat_map(|input| quantised.values[input..].iter().step_by(inputs).copied())
            .collect();
        let weight = self.constant(DataType::INT8, &[inputs, outputs], &by_input);
        let weight_zero = self.constant(DataType::INT8, &[outputs], &vec![0_i8; outputs]);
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
        {
            self.int8_product(&x.name, weight)
        } else {
            let weight =
                self.constant(DataType::FLOAT, &[x.channels, outputs], &weight.transposed().values);
            self.node("MatMul", &[&x.name, &weight], vec![])
        };
        let bias = self.vector(&weights[&format!("{layer}.bias")].values);
        Value { name: self.node("Add", &[&product, &bias], vec![]), channels: outputs }
    }

    fn norm(&mut self, x: Value, layer: Option<&str>) -> Value {
        let weights = self.weights;
        let [scale, bias] = [("weight", 1.0), ("bias", 0.0)].map(|(part, neutral)| match layer {
            Some(layer) => self.vector(&weights[&format!("{layer}.{part}")].values),
            None => self.vector(&vec![neutral; x.channels]),
        });
        let name = self.node(
            "LayerNormalization",
            &[&x.name, &scale, &bias],
            vec![float("epsilon", NORM_EPSILON)],
        );
        Value { name, ..x }
    }

    fn gelu(&mut self, x: Value) -> Value {
        Value { name: self.node("Gelu", &[&x.name], vec![]), ..x }
    }

    fn attention(&mut self, qkv: Value, heads: usize) -> Value {
        let [query, key, value] =
            self.nodes("Split", &[&qkv.name], vec![integer("axis", 2), integer("num_outputs", 3)]);
        let heads = ["q_num_heads", "kv_num_heads"].map(|name| integer(name, heads as i64));
        Value {
            name: self.node("Attention", &[&query, &key, &value], heads.into()),
            channels: qkv.channels / 3,
        }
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
        let rows = how.input_name();
        if !self.proto.input.iter().any(|input| input.name.as_ref() == Some(&rows)) {
            self.proto.input.push(describe(&rows, DataType::INT32, &[None], &rows));
        }
        let channels = x.channels / how.split();
        let split = self.with_channels(x, channels);
        let name = self.node("Gather", &[&split.name, &rows], vec![integer("axis", 1)]);
        self.with_channels(Value { name, channels }, channels * how.join())
    }
}
