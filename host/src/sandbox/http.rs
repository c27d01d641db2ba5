//! Outgoing `wasi:http`. Requests go out whole and one at a time, so that they can be recorded
//! and replayed in order.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use serde::{Deserialize, Serialize};
use serde_json::json;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::meter::{Meter, Stop, Stopped};
use super::network::{Body, Failure, Request, Response};
use super::{Guest, Interruption, Tape, tape};
use crate::values::usage::Usage;

/// With `--max-handles`, this bounds the host memory behind a guest's unsent bodies.
const BODY_CHUNK: usize = 16 << 10;

#[derive(Clone)]
pub struct Outgoing {
    guest: Guest,
    meter: Arc<Meter>,
    tape: Arc<Tape>,
    sent: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Exchange {
    response: Result<Response, Failure>,
    latency_ms: u64,
}

impl tape::Reply for Exchange {
    const KIND: &'static str = "http";
    const PAID: bool = true;

    fn paid(&self) -> Option<Usage> {
        self.response.as_ref().is_ok_and(|response| response.status < 400).then(Usage::default)
    }
}

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Outgoing {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        self.sent += 1;
        if self.sent > self.meter.limits.max_http_calls {
            self.meter.breach("made too many HTTP requests", "max_http_calls");
        }
        let outgoing = self.clone();
        Box::new(async move {
            let request = outgoing.collect(request, options.unwrap_or_default()).await?;
            Ok((outgoing.exchange(request)?, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BODY_CHUNK
    }
}

/// The guest never sees this error, since the meter ends it first.
impl From<Stopped> for Error {
    fn from(_: Stopped) -> Self {
        Self::HttpRequestDenied
    }
}

impl Outgoing {
    pub fn new(guest: Guest, meter: Arc<Meter>, tape: Arc<Tape>) -> Self {
        Self { guest, meter, tape, sent: 0 }
    }

    async fn collect(&self, request: http::Request<WasiBody>, options: RequestOptions) -> Result<Request, Error> {
        let (head, mut stream) = request.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = stream.frame().await {
            let chunk = frame?.into_data().unwrap_or_default();
            // Counted as it comes, because many bodies can be under way at once.
            self.meter.transferred(chunk.len())?;
            body.extend(chunk);
            if body.len() as u64 > self.meter.limits.max_call_size {
                return Err(self.meter.breach("sent too large an HTTP body", "max_call_size").into());
            }
        }
        let url = head.uri.to_string().parse().map_err(|_| Error::HttpRequestUriInvalid)?;
        let patience =
            options.first_byte_timeout.map(|wait| wait.saturating_add(options.connect_timeout.unwrap_or_default()));
        Ok(Request { method: head.method, url, headers: head.headers, body: body.into(), patience })
    }

    fn exchange(&self, request: Request) -> Result<http::Response<WasiBody>, Error> {
        let headers = request.headers.iter();
        let recorded = json!({
            "method": request.method.as_str(),
            "url": request.url.as_str(),
            "headers": headers.map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes()))).collect::<Vec<_>>(),
            "body": Body::from(request.body.to_vec()),
        });
        let Exchange { response, latency_ms } = self.tape.exchange(&self.meter, recorded, || self.ask(request))?;
        self.meter.waited(Duration::from_millis(latency_ms));
        let (what, error) = match response {
            Ok(response) => return response.try_into(),
            Err(Failure::TooLarge) => {
                return Err(self.meter.breach("got too large an HTTP body", "max_call_size").into());
            }
            Err(Failure::TimedOut) => return Err(self.meter.stop(Stop::TimedOut).into()),
            Err(Failure::Denied(what)) => (what, Error::HttpRequestDenied),
            Err(Failure::Unreachable(what)) => (what, Error::DestinationUnavailable),
            Err(Failure::GaveUp(what)) => (what, Error::HttpResponseTimeout),
        };
        self.meter.refuse(&what);
        Err(error)
    }

    fn ask(&self, request: Request) -> Result<Exchange, Interruption> {
        let (grant, time_left, max_bytes) =
            (self.guest.grant.clone(), self.meter.time_left(), self.meter.limits.max_call_size);
        self.guest.sandbox.wait_for(async move {
            let started = Instant::now();
            let sent = tokio::time::timeout(time_left, grant.network.send(request, max_bytes)).await;
            let response = sent.unwrap_or(Err(Failure::TimedOut));
            Exchange { response, latency_ms: started.elapsed().as_millis() as u64 }
        })
    }
}

impl TryFrom<Response> for http::Response<WasiBody> {
    type Error = Error;

    fn try_from(recorded: Response) -> Result<Self, Error> {
        let body = match recorded.body {
            Body::Text(text) => text.into_bytes(),
            Body::Hex(digits) => hex::decode(digits).map_err(|_| Error::HttpProtocolError)?,
        };
        let head = http::Response::builder().status(recorded.status).header(http::header::CONTENT_LENGTH, body.len());
        let head = recorded.headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
        let body = Full::new(Bytes::from(body)).map_err(|never| match never {}).boxed_unsync();
        head.body(body).map_err(|_| Error::HttpProtocolError)
    }
}
