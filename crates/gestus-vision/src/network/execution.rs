//! Carrying out a program on the processor.

use gestus_kernels::{Matrix, Processor, float};

use super::program::{Operation, Program, Step};
use crate::view::Grid;

/// Each step's result, for as long as it is needed.
struct Results(Vec<Option<Matrix>>);

impl Results {
    fn get(&self, step: usize) -> &Matrix {
        self.0[step].as_ref().expect("a result is kept until its last use")
    }

    /// The next step's first operand with a change, which is made in place if nothing else needs it.
    fn changed(&mut self, steps: &[Step], change: impl FnOnce(&mut Matrix, &Self)) -> Matrix {
        let (now, operands) = (self.0.len(), &steps[self.0.len()].operands);
        let is_free =
            steps[operands[0]].needed_until == now && !operands[1..].contains(&operands[0]);
        let own = self.0[operands[0]].take_if(|_| is_free);
        let mut x = own.unwrap_or_else(|| self.get(operands[0]).clone());
        change(&mut x, self);
        x
    }
}

fn largest(x: &Matrix, parts: usize) -> Matrix {
    let mut y = Matrix::zeros([x.shape()[0], x.columns / parts]);
    for (y, x) in y.rows_mut().zip(x.rows()) {
        y.fill(f32::MIN);
        for part in x.chunks_exact(y.len()) {
            y.iter_mut().zip(part).for_each(|(y, x)| *y = y.max(*x));
        }
    }
    y
}

impl Program {
    pub fn run(&self, inputs: impl IntoIterator<Item = Matrix>, grid: Grid) -> Vec<Matrix> {
        let (processor, steps) = (Processor::best(), &self.steps);
        let (mut inputs, mut results) = (inputs.into_iter(), Results(Vec::new()));
        for (now, Step { operation, operands, .. }) in steps.iter().enumerate() {
            let operand = |index: usize| results.get(operands[index]);
            let result = match operation {
                Operation::Input => inputs.next().expect("each input is given"),
                Operation::Constant(which) => which.matrix(grid),
                Operation::Int8Linear(layer) => processor.linear(operand(0).all(), layer),
                Operation::FloatLinear(layer) => layer.apply(operand(0).all()),
                Operation::Norm { weight, bias, epsilon } => {
                    results.changed(steps, |x, _| processor.norm(x, [weight, bias], *epsilon))
                }
                Operation::Gelu { rough: true } => {
                    results.changed(steps, |x, _| processor.rough_gelu(x))
                }
                Operation::Gelu { rough: false } => results.changed(steps, |x, _| float::gelu(x)),
                Operation::Relu => {
                    results.changed(steps, |x, _| x.values.iter_mut().for_each(|x| *x = x.max(0.0)))
                }
                Operation::Largest { parts } => largest(operand(0), *parts),
                &Operation::Attend { heads, int8 } => {
                    let qkv = [0, 1, 2].map(|third| match operands.len() {
                        1 => operand(0).all().part(third, 3),
                        _ => operand(third).all(),
                    });
                    if int8 { processor.attend(qkv, heads) } else { float::attend(qkv, heads) }
                }
                Operation::Add => {
                    results.changed(steps, |x, all| processor.add(x, all.get(operands[1])))
                }
                Operation::Concat => {
                    Matrix::joined(&(0..operands.len()).map(operand).collect::<Vec<_>>())
                }
                Operation::Rearrange(how) => {
                    how.apply(&operand(0).values, operand(0).columns, grid)
                }
            };
            let done = operands.iter().filter(|&&operand| steps[operand].needed_until == now);
            done.for_each(|&operand| results.0[operand] = None);
            results.0.push(Some(result));
        }
        self.outputs.iter().map(|&output| results.get(output).clone()).collect()
    }
}
