//! A run's losses as a table and as a picture.

use plotters::prelude::*;

/// The picture has at most this many points a line, each the mean of its steps.
const POINTS: usize = 150;

pub fn table(terms: &[&str], losses: &[Vec<f32>]) -> String {
    let rows = losses.iter().zip(1..).map(|(loss, step)| {
        let cells: Vec<String> = loss.iter().map(f32::to_string).collect();
        format!("{step},{}\n", cells.join(","))
    });
    format!("step,{}\n{}", terms.join(","), rows.collect::<String>())
}

/// An SVG picture with a line per term.
pub fn picture(terms: &[&str], losses: &[Vec<f32>]) -> Result<String, Box<dyn std::error::Error>> {
    let span = losses.len().div_ceil(POINTS).max(1);
    let line = |term: usize| {
        losses.chunks(span).enumerate().map(move |(index, steps)| {
            (
                index * span + steps.len(),
                steps.iter().map(|loss| loss[term]).sum::<f32>() / steps.len() as f32,
            )
        })
    };
    let highest = (0..terms.len()).flat_map(line).map(|(_, loss)| loss).fold(1e-3, f32::max);

    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (800, 450)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(16)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(0..losses.len(), 0.0..1.05 * highest)?;
        chart
            .configure_mesh()
            .x_desc("step")
            .y_desc("loss")
            .light_line_style(TRANSPARENT)
            .draw()?;
        for (index, (name, colour)) in
            terms.iter().zip([BLUE, RED, GREEN].into_iter().cycle()).enumerate()
        {
            chart
                .draw_series(LineSeries::new(line(index), colour.stroke_width(2)))?
                .label(*name)
                .legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
                });
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .background_style(WHITE)
            .draw()?;
        area.present()?;
    }
    Ok(svg)
}
