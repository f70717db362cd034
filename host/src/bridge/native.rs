//! Native messaging: JSON frames behind a 32-bit length, each holding one chunk of a message.

use std::io;

use tablane_shared::json::to_text;
use tablane_shared::wire::chunks::{self, Joiner};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// Far above any chunk that our side makes.
const MOST_FRAME_BYTES: u64 = 4 << 20;

pub async fn send(output: &mut (impl AsyncWrite + Unpin), message: &impl serde::Serialize) -> io::Result<()> {
    let mut frames = Vec::new();
    for frame in chunks::split(&to_text(message)).map(|chunk| to_text(&chunk)) {
        frames.extend((frame.len() as u32).to_ne_bytes());
        frames.extend(frame.as_bytes());
    }
    output.write_all(&frames).await?;
    output.flush().await
}

/// The next message, or why it is not one. A bad frame is skipped whole, so the stream stays in step. `None` at its end.
pub async fn receive<T: serde::de::DeserializeOwned>(
    input: &mut (impl AsyncRead + Unpin),
) -> Option<Result<T, String>> {
    let mut joiner = Joiner::default();
    loop {
        let mut length = [0; 4];
        input.read_exact(&mut length).await.ok()?;
        let length = u64::from(u32::from_ne_bytes(length));
        if length > MOST_FRAME_BYTES {
            tracing::warn!("skipping a native frame of {length} bytes, over the limit of {MOST_FRAME_BYTES}");
            tokio::io::copy(&mut input.take(length), &mut tokio::io::sink()).await.ok()?;
            return Some(Err(format!("a native frame of {length} bytes is over the limit of {MOST_FRAME_BYTES}")));
        }
        let mut frame = vec![0; length as usize];
        input.read_exact(&mut frame).await.ok()?;
        let chunk = match serde_json::from_slice(&frame) {
            Ok(chunk) => chunk,
            Err(error) => return Some(Err(format!("a native frame is not a chunk: {error}"))),
        };
        if let Some(joined) = joiner.push(chunk) {
            let parse = |text: String| {
                serde_json::from_str(&text).map_err(|error| format!("a native message is malformed: {error}"))
            };
            return Some(joined.map_err(|error| error.to_string()).and_then(parse));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn received(mut bytes: &[u8]) -> Vec<Result<String, String>> {
        std::iter::from_fn(|| receive(&mut bytes).now_or_never().expect("a slice is always ready")).collect()
    }

    fn sent(message: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        send(&mut bytes, &message).now_or_never().unwrap().unwrap();
        bytes
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_frame_of_any_bytes_spoils_no_other(junk: Vec<u8>, message: String) {
            let bytes = [&(junk.len() as u32).to_ne_bytes()[..], &junk, &sent(&message)].concat();
            let received = received(&bytes);
            prop_assert!(received[0].is_err());
            prop_assert_eq!(&received[1..], [Ok(message)]);
        }

        #[test]
        fn any_stream_ends_without_a_message(junk: Vec<u8>) {
            prop_assert!(received(&junk).iter().all(Result::is_err));
        }
    }

    #[test]
    fn an_oversized_frame_is_skipped() {
        let length = MOST_FRAME_BYTES as u32 + 1;
        let bytes = [&length.to_ne_bytes()[..], &vec![b' '; length as usize], &sent("next")].concat();
        let received = received(&bytes);
        assert!(received[0].as_ref().unwrap_err().contains("over the limit"));
        assert_eq!(received[1], Ok("next".to_owned()));
    }
}
