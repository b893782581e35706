//! A filter's figures: INFO, DEBUG, STATS and BF.CARD.

use std::ffi::CStr;

use ironbloom_host::{Call, Failure, Reply};

use super::Outcome;
use super::check::or_empty;
use crate::family::Family;
use crate::parse::Token;
use crate::refusal;
use crate::value::{Figures, Value, types};

fn figures<R>(call: &Call, family: Family, with: impl FnOnce(&Figures) -> R) -> Outcome<R> {
    let key = call.keys.read(&call.args[0]);
    let value = key.get(types(family))?.ok_or(refusal::NOT_FOUND)?;
    Ok(with(&Figures::of(value)?))
}

fn reply_fields(reply: &Reply, fields: &[(&'static CStr, Option<u64>)]) {
    reply.map(fields.len());
    for &(name, figure) in fields {
        reply.status(name);
        reply_figure(reply, figure);
    }
}

fn reply_figure(reply: &Reply, figure: Option<u64>) {
    figure.map_or_else(|| reply.null(), |figure| reply.count(figure));
}

pub fn card(call: &mut Call) -> Outcome {
    let key = call.keys.read(&call.args[0]);
    let value = or_empty(key.get(types(Family::Bloom))?)?;
    call.reply.count(value.map_or(Ok(0), Value::items)?);
    Ok(())
}

pub fn bloom_info(call: &mut Call) -> Outcome {
    const KEYWORDS: [&str; 5] = ["CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"];
    if call.args.len() > 2 {
        return Err(Failure::Arity);
    }
    let fields = figures(call, Family::Bloom, |it| {
        [
            (c"Capacity", Some(it.capacity)),
            (c"Size", Some(it.size)),
            (c"Number of filters", Some(it.filters)),
            (c"Number of items inserted", Some(it.items)),
            (c"Expansion rate", it.grows.then_some(it.expansion)),
        ]
    })?;
    let Some(keyword) = call.args.get(1) else {
        reply_fields(call.reply, &fields);
        return Ok(());
    };
    let index = KEYWORDS.iter().position(|name| keyword.is(name));
    let field = fields[index.ok_or("Invalid information value")?];
    if call.ctx.flags().is_resp3() {
        reply_fields(call.reply, &[field]);
    } else {
        call.reply.array(1);
        reply_figure(call.reply, field.1);
    }
    Ok(())
}

pub fn cuckoo_info(call: &mut Call) -> Outcome {
    figures(call, Family::Cuckoo, |it| {
        let fields = [
            (c"Size", it.size),
            (c"Number of buckets", it.buckets),
            (c"Number of filters", it.filters),
            (c"Number of items inserted", it.items),
            (c"Number of items deleted", it.deleted),
            (c"Bucket size", it.bucket_size),
            (c"Expansion rate", it.expansion),
            (c"Max iterations", it.max_iterations),
        ];
        reply_fields(
            call.reply,
            &fields.map(|(name, figure)| (name, Some(figure))),
        );
    })
}

pub fn bloom_debug(call: &mut Call) -> Outcome {
    figures(call, Family::Bloom, |it| {
        let layers = it.layers();
        call.reply.array(1 + layers.len());
        call.reply.bytes(format!("size:{}", it.items));
        for layer in layers {
            call.reply.bytes(format!(
                "bytes:{} bits:{} hashes:{} hashwidth:{} capacity:{} size:{} ratio:{}",
                layer.bytes,
                8 * layer.bytes,
                layer.hashes,
                layer.hash_width,
                layer.capacity,
                layer.items,
                six_digits(layer.error),
            ));
        }
    })
}

pub fn cuckoo_debug(call: &mut Call) -> Outcome {
    figures(call, Family::Cuckoo, |it| {
        call.reply.bytes(format!(
            "bktsize:{} buckets:{} items:{} deletes:{} filters:{} max_iterations:{} expansion:{}",
            it.bucket_size,
            it.buckets,
            it.items,
            it.deleted,
            it.filters,
            it.max_iterations,
            it.expansion,
        ));
    })
}

pub fn stats(call: &mut Call, family: Family) -> Outcome {
    let reply = call.reply;
    let named = |name: &str| {
        reply.bytes(name);
        reply
    };
    figures(call, family, |it| {
        reply.map(family.pick(8, 7));
        named("layout").bytes(it.layout.name());
        named("items").count(it.items);
        named("capacity").count(it.capacity);
        named("bytes").count(it.bytes);
        named("error_promised").real(it.error_promised);
        named("error_now").real(it.error_now());
        named("grows").flag(it.grows);
        match (family, it.window) {
            (Family::Cuckoo, _) => {}
            (Family::Bloom, None) => named("window_seconds").null(),
            (Family::Bloom, Some(length)) => named("window_seconds").real(length.as_secs_f64()),
        }
    })
}

/// A rate between 0 and 1 as C's `%g` prints it.
fn six_digits(rate: f64) -> String {
    let scientific = format!("{rate:.5e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let trimmed = |text: &str| text.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent.parse::<i32>().unwrap_or(0).unsigned_abs() as usize {
        zeros @ 0..=4 => trimmed(&format!("{rate:.*}", 5 + zeros)),
        exponent => format!("{}e-{exponent:02}", trimmed(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::six_digits;

    #[test]
    fn rates_are_printed_as_c_prints_them() {
        for (rate, text) in [
            (0.125, "0.125"),
            (0.0001, "0.0001"),
            (0.00009999999, "0.0001"),
            (0.001953125, "0.00195312"),
            (5e-5, "5e-05"),
            (1.220703125e-7, "1.2207e-07"),
            (5e-301, "5e-301"),
        ] {
            assert_eq!(six_digits(rate), text);
        }
    }
}
