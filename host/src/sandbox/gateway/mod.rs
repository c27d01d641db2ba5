//! A model server for one record of a command, on the sandbox's own loopback.
//!
//! Each [`Dialect`] has a file that turns its request into a [`Conversation`], and a chat completion
//! into its reply. The call goes down the record's [`Line`], as a component's does. A stream is a
//! whole reply played out, so what is metered and recorded is the same with it or without.
#![cfg(target_os = "linux")]

mod chat;
mod connections;
mod conversation;
mod messages;
mod responses;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::stream;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use self::conversation::{Conversation, Memory};
use super::bindings::llm;
use super::limits::as_usize;
use super::{Line, abridge, tokens};
use crate::values::json;

/// What a program may call the model. Any other name gets the same one.
pub const MODEL: &str = "reviewbox";
/// Each call in flight takes a thread, and holds a body.
const MOST_CALLS_AT_ONCE: usize = 32;
/// The program's connections, and one to the provider for each call.
pub const MOST_FILES: usize = connections::MOST_CONNECTIONS + MOST_CALLS_AT_ONCE;
/// Clients give up on a silent stream.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

struct Dialect {
    /// How its path ends. Clients differ in whether they add `/v1` to an address.
    path: &'static str,
    read: fn(&Value) -> Result<Conversation, String>,
    /// From the request, a chat completion and a number for ids.
    reply: fn(&Value, &Value, u64) -> Value,
    /// From the request and the reply.
    stream: fn(&Value, &Value) -> String,
    keep_alive: &'static str,
    /// For an error that comes once a stream has begun.
    stream_error: fn(&Value) -> String,
}

const DIALECTS: [&Dialect; 3] = [&chat::DIALECT, &responses::DIALECT, &messages::DIALECT];

pub struct Gateway {
    line: Arc<Line>,
    turns: Arc<Semaphore>,
    waiting: AtomicU64,
    replies: AtomicU64,
    memory: Mutex<Memory>,
}

struct Failure(StatusCode, String);

type Call = JoinHandle<Result<Value, Failure>>;

impl Gateway {
    pub fn new(line: Arc<Line>) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(MOST_CALLS_AT_ONCE));
        Arc::new(Self { line, turns, waiting: 0.into(), replies: 0.into(), memory: Mutex::default() })
    }

    pub async fn serve(self: Arc<Self>, listener: tokio::net::TcpListener) -> std::io::Result<()> {
        // An idle connection in a client's pool would keep another from its place.
        let close = map_response(|response: Response| async { ([(header::CONNECTION, "close")], response) });
        let router = Router::new().fallback(answer).layer(close).with_state(self);
        axum::serve(connections::Bounded::new(listener), router).await
    }

    /// Whether the program is waiting for the model, which is not its own time.
    pub fn is_waiting(&self) -> bool {
        self.waiting.load(Ordering::Relaxed) > 0
    }

    fn call(&self, dialect: &Dialect, asked: &Value) -> Result<Value, Failure> {
        let conversation = (dialect.read)(asked).map_err(|cause| self.reject(&cause))?;
        for what in &conversation.withheld {
            self.line.meter.refuse(&format!("sent {what}, which the gateway does not pass on"));
        }
        let memory = || self.memory.lock();
        let request = conversation.into_request(&memory());
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let answer = self.line.chat(request.to_string());
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        let completion = match answer {
            Ok(Ok(completion)) => serde_json::from_str(&completion).unwrap_or_default(),
            Ok(Err(llm::Error::Invalid(cause))) => return Err(Failure(StatusCode::BAD_REQUEST, cause)),
            // Not 429, which clients retry.
            Ok(Err(llm::Error::Denied(cause) | llm::Error::OverBudget(cause))) => {
                return Err(Failure(StatusCode::FORBIDDEN, cause));
            }
            Ok(Err(llm::Error::Unavailable(_) | llm::Error::Other(_))) | Err(_) => return Err(Failure::over()),
        };
        memory().note(&completion);
        Ok((dialect.reply)(asked, &completion, self.replies.fetch_add(1, Ordering::Relaxed)))
    }

    fn reject(&self, cause: &str) -> Failure {
        self.line.meter.refuse(&format!("sent a request that the gateway rejected: {}", abridge(cause)));
        Failure(StatusCode::BAD_REQUEST, cause.to_owned())
    }
}

async fn answer(State(gateway): State<Arc<Gateway>>, request: Request) -> Result<Response, Failure> {
    let path = request.uri().path().trim_end_matches('/').to_owned();
    let not_served = || Failure(StatusCode::NOT_FOUND, format!("the gateway does not serve {path}"));
    if request.method() != Method::POST {
        let model = json!({"id": MODEL, "object": "model", "type": "model", "created": 0, "owned_by": MODEL});
        let models = json!({"object": "list", "data": [model], "has_more": false});
        return path.ends_with("/models").then(|| Json(models).into_response()).ok_or_else(not_served);
    }

    let turn = gateway.turns.clone().acquire_owned().await.map_err(|_| Failure::over())?;
    let limits = &gateway.line.meter.limits;
    let body = axum::body::to_bytes(request.into_body(), as_usize(limits.max_call_size)).await;
    let body = body.map_err(|_| gateway.reject(&limits.breach("it is cut off or too large", "max_call_size")))?;
    if path.ends_with("/messages/count_tokens") {
        return Ok(Json(json!({"input_tokens": tokens(&String::from_utf8_lossy(&body))})).into_response());
    }
    let Some(dialect) = DIALECTS.into_iter().find(|dialect| path.ends_with(dialect.path)) else {
        gateway.line.meter.refuse(&format!("called {path}, which the gateway does not serve"));
        return Err(not_served());
    };
    let asked: Value = json::parse(&body).map_err(|refusal| gateway.reject(&format!("it is {refusal}")))?;

    let is_streamed = asked["stream"] == true;
    let stream_options = json!({"stream_options": asked["stream_options"]});
    let mut call = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        gateway.call(dialect, &asked)
    });
    if !is_streamed {
        return Ok(Json(ended(&mut call).await?).into_response());
    }
    // A quick refusal keeps its status, which is what clients read best.
    let events = match timeout(KEEP_ALIVE, ended(&mut call)).await {
        Ok(reply) => (dialect.stream)(&stream_options, &reply?).into(),
        Err(_) => slow_stream(dialect, stream_options, call),
    };
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], events).into_response())
}

async fn ended(call: &mut Call) -> Result<Value, Failure> {
    call.await.unwrap_or_else(|_| Err(Failure::over()))
}

fn slow_stream(dialect: &'static Dialect, asked: Value, call: Call) -> axum::body::Body {
    axum::body::Body::from_stream(stream::unfold(Some((asked, call)), move |state| async move {
        let (asked, mut call) = state?;
        let (events, state) = match timeout(KEEP_ALIVE, ended(&mut call)).await {
            Ok(Ok(reply)) => ((dialect.stream)(&asked, &reply), None),
            Ok(Err(failure)) => ((dialect.stream_error)(&failure.body()), None),
            Err(_) => (dialect.keep_alive.to_owned(), Some((asked, call))),
        };
        Some((Ok::<_, Infallible>(events), state))
    }))
}

/// A server-sent event, named after its `type`.
fn event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
}

impl Failure {
    fn over() -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, "this review is over".to_owned())
    }

    /// One shape that the clients of all three dialects read.
    fn body(&self) -> Value {
        let kind = match self.0 {
            StatusCode::BAD_REQUEST => "invalid_request_error",
            StatusCode::FORBIDDEN => "permission_error",
            StatusCode::NOT_FOUND => "not_found_error",
            _ => "api_error",
        };
        json!({"type": "error", "error": {"type": kind, "code": kind, "message": self.1}})
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(self.body())).into_response()
    }
}
